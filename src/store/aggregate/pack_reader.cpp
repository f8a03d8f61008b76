#include "store/aggregate/pack_reader.hpp"

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "store/storage/archive/archived_pack.hpp"

namespace riffle::store {
namespace {

/// Of whole packs, although only some of their columns are fetched.
constexpr std::size_t bytes_in_batch_of_packs = 2 * mebibyte;

/// A stale day is read as rows until it has been packed again.
void try_mark_stale(Link& link, const Collection& collection, const StoredDay& day) try {
  const auto mark = stale_mark(day.node, day.summary.times_of(0), wall_time(), true);
  link.write_command(
      bson::object("update", collection.definition->companion, "updates", bson::array(mark)));
} catch (const MongoError& error) {
  if (!error.is_refusal_of_user()) throw;
}

}  // namespace

PackReader::PackReader(SourceContext& context)
    : context_(context),
      scanner_(context.aggregate.fields, context.aggregate.selection.where,
               {context.aggregate.needs_texts(), context.needs_occurrences}) {}

void PackReader::project(bson::Builder& projection) const {
  codec::Pack::project(projection, scanner_.paths());
}

void PackReader::expect(const StoredDay& day, Window times) {
  for (std::size_t number = 0; number < day.packs.size(); ++number) {
    const auto& pack = day.packs[number];
    if (!pack.times.overlaps(times)) continue;
    auto id = day.pack_id(number);
    if (expected_.empty() || expected_.back().id != id)
      expected_.push_back({std::move(id), static_cast<std::size_t>(pack.bytes)});
  }
}

void PackReader::read(const StoredDay& day, Window times, SampleSink& sink) {
  if (day.packs.empty()) scan(day, day.pack, times, sink);
  for (std::size_t number = 0; number < day.packs.size(); ++number) {
    if (!day.packs[number].times.overlaps(times)) continue;
    const auto stored = fetched(day.pack_id(number)).view();
    if (!stored.find(codec::Pack::head_member)) {
      // It has been replaced or emptied since its day was fetched.
      read_rows({day.node, times.within({.from = day.packs[number].times.from})}, sink);
      return;
    }
    scan(day, stored, times, sink);
  }
}

const bson::Document& PackReader::fetched(const std::string& id) {
  auto& link = context_.link;
  const auto forget = [this](std::size_t count) {
    expected_.erase(expected_.begin(), expected_.begin() + static_cast<std::ptrdiff_t>(count));
  };
  while (!batch_.contains(id)) {
    batch_.clear();
    if (next_batch_) {
      batch_ = std::exchange(next_batch_, std::nullopt)->get(link.job());
    } else {
      const auto count = size_of_next_batch();
      if (count == 0) throw std::logic_error{"a pack was not expected"};
      batch_ = fetch_of_next(count)(link);
      forget(count);
    }
    const auto count = size_of_next_batch();
    if (count > 0) next_batch_ = SideCall<Batch>::try_start(link, fetch_of_next(count));
    if (next_batch_) forget(count);
  }
  return batch_.at(id);
}

std::size_t PackReader::size_of_next_batch() const {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < expected_.size() && bytes < bytes_in_batch_of_packs; ++count)
    bytes += std::max(expected_[count].bytes, kibibyte);
  return count;
}

std::function<PackReader::Batch(Link&)> PackReader::fetch_of_next(std::size_t count) const {
  using bson::object;
  bson::Builder ids;
  for (std::size_t i = 0; i < count; ++i) ids.push(expected_[i].id);
  bson::Builder projection;
  project(projection);
  // One more than there are, so that MongoDB closes its cursor at once.
  auto options =
      object("projection", projection.view(), "batchSize", static_cast<std::int32_t>(count + 1));
  return [companion = context_.collection.definition->companion, ids = ids.array(),
          options = std::move(options)](Link& link) {
    Batch batch;
    for (const auto& id : ids.items.view()) batch.try_emplace(std::string{*id.text()});
    link.find(companion, object(id_field, object("$in", ids)), options, [&batch](bson::View found) {
      batch.at(std::string{found.text(id_field)}) = bson::Document{found};
      return true;
    });
    return batch;
  };
}

void PackReader::scan(const StoredDay& day, bson::View pack, Window times, SampleSink& sink) {
  context_.link.job().checkpoint();
  const Block* block = nullptr;
  try {
    block = &scanner_.scan(pack, times);
  } catch (const Damaged&) {
    try_mark_stale(context_.link, context_.collection, day);
    if (context_.collection.policy().archive_edge.before > day.summary.day)
      throw Damaged{describe_damage(day)};
    throw Damaged{fmt::format(
        "a pack of node {} for the day from {} is damaged; its reports are whole, so ask again",
        cite(day.node), to_text(day.summary.day))};
  }
  if (!block->times.empty()) sink.add(*block);
}

void PackReader::read_rows(const NodeWindow& range, SampleSink& sink) {
  auto blocks = blocks_for(context_, sink);
  auto stream = RowStream::range_by_range(context_.link, context_.collection, {range},
                                          context_.aggregate.selection);
  while (const auto* row = stream.next_row()) blocks.add(*row);
  blocks.flush();
}

}  // namespace riffle::store
