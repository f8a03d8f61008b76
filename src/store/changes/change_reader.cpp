#include "riffle/store/changes/change_reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/store/definitions.hpp"
#include "riffle/store/read/row_sink.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t report_batch_bytes = mebibyte;
constexpr std::size_t most_reports_in_batch = 1'000;
constexpr std::int32_t addresses_in_batch = 10'000;

std::int32_t reports_that_fit(std::size_t bytes_each) {
  return static_cast<std::int32_t>(
      std::clamp<std::size_t>(report_batch_bytes / bytes_each, 1, most_reports_in_batch));
}

bson::Document event_projection(const Layout& layout, StreamDetail detail) {
  bson::Builder wanted;
  add_pairs(wanted, "operationType", 1, "documentKey", 1);
  if (detail.reports) {
    wanted.add("fullDocument", 1);
  } else if (!layout.locates_by_id()) {
    for (const auto& field : layout.index().fields()) wanted.add("fullDocument." + field, 1);
  }
  return wanted.document();
}

ChangeStream::Request stream_request(const Collection& collection, StreamDetail detail,
                                     const std::optional<ResumeToken>& after) {
  const auto no_deletes = bson::object("operationType", bson::object("$ne", "delete"));
  bson::Builder stages;
  if (!detail.deletes) stages.push(bson::object("$match", no_deletes));
  stages.push(bson::object("$project", event_projection(*collection.layout, detail)));
  return {.after = after,
          .looks_up_updates = detail.reports || !collection.layout->locates_by_id(),
          .stages = stages.array(),
          .batch_events =
              detail.reports ? reports_that_fit(collection.sizes->largest()) : addresses_in_batch};
}

void append_batch(ChangeBatch& batch, ChangeBatch later) {
  std::ranges::move(later.changes, std::back_inserter(batch.changes));
  std::ranges::move(later.reports, std::back_inserter(batch.reports));
  batch.to = std::move(later.to);
  batch.has_more = later.has_more;
  batch.is_dropped = later.is_dropped;
}

}  // namespace

void write_event(json::Writer& out, const Layout& layout, const ReportEvent& event,
                 codec::Projection& fields) {
  out.object([&] {
    write_row_members(out, layout, event.row.view(), fields);
    out.member("change", event.is_insert ? "insert" : "update");
  });
}

ChangeReader::ChangeReader(Link& link, CollectionPtr collection, StreamDetail detail,
                           const std::optional<ResumeToken>& after)
    : link_(link),
      collection_(std::move(collection)),
      detail_(detail),
      stream_(link, *collection_, stream_request(*collection_, detail, after)),
      position_(after.value_or(ResumeToken{})) {}

// The position never rests on a delete, where a stream that leaves deletes out could not resume.
ChangeBatch ChangeReader::take_batch() {
  ChangeBatch batch{.collection = collection_, .from = position_};
  bool has_misfits = false;
  for (const auto& item : stream_.events()) {
    const auto event = item.members();
    const auto kind = ChangeStream::kind_of(event);
    batch.is_dropped = !kind;
    if (batch.is_dropped) break;
    const bool fits = add_event(batch, event, *kind);
    if (kind == Change::Kind::erase) {
      last_delete_ = ChangeStream::token_of(event);
    } else {
      position_ = ChangeStream::token_of(event);
      has_misfits |= !fits;
    }
  }
  if (has_misfits) check_layout_stands();
  if (auto end = stream_.token(); !batch.is_dropped && end != last_delete_ && end > position_) {
    position_ = std::move(end);
  }
  batch.to = position_;
  batch.is_in_future = stream_.is_in_future(position_);
  batch.has_more = batch.is_dropped || stream_.is_batch_full();
  return batch;
}

/// Returns whether the event is known to concern a report.
bool ChangeReader::add_event(ChangeBatch& batch, bson::View event, Change::Kind kind) const {
  const auto& layout = *collection_->layout;
  const auto address = event.members("documentKey");
  // An update has no document if that has been deleted since.
  auto flat = layout.flatten(event.members("fullDocument"));
  const auto document = flat.view();
  auto location = layout.locate(layout.locates_by_id() ? address : document);
  const bool fits = location.fits();

  Change change{.kind = kind, .is_own = false};
  if (fits) change.node = location.node;
  if (!layout.locates_by_id() && kind != Change::Kind::insert) {
    change.key = layout.key_of(address);
  } else {
    change.time = location.time;
  }
  if (change.node || change.key) batch.changes.push_back(std::move(change));

  if (!detail_.reports || document.empty()) return fits;
  collection_->sizes->note(document.bytes().size());
  if (!fits) return false;
  ReportEvent report{ChangeStream::token_of(event), kind == Change::Kind::insert,
                     OwnedRow{std::move(flat), std::move(location)}};
  json::Writer out{report.json};
  codec::Projection all;
  write_event(out, layout, report, all);
  batch.reports.push_back(std::make_shared<const ReportEvent>(std::move(report)));
  return true;
}

/// Misfits may be the reports of a definition that the collection has only just been given.
void ChangeReader::check_layout_stands() const {
  const auto definition = read_definition(link_, collection_->listing);
  if (definition && definition->shape != collection_->layout->shape()) {
    throw Error{Code::unavailable, "the collection has just been defined"};
  }
}

void ChangeReader::fetch(Duration max_wait) {
  auto batch_events = addresses_in_batch;
  if (detail_.reports) {
    // A stream that is behind goes by what it has just read, or one huge row would slow it.
    const auto events = stream_.event_count();
    batch_events =
        reports_that_fit(stream_.is_batch_full() ? stream_.events().bytes().size() / events
                                                 : collection_->sizes->largest());
  }
  stream_.fetch(std::min(max_wait, link_.time_left()), batch_events);
}

ChangeBatch read_reports_after(Link& link, const CollectionPtr& collection,
                               const std::optional<ResumeToken>& after) {
  ChangeReader reader{link, collection, {.reports = true}, after};
  auto batch = reader.take_batch();
  // The reports before a drop are delivered first.
  if (batch.is_dropped && (!after || batch.to == batch.from)) {
    throw Error{Code::no_collection, fmt::format("{} was dropped", cite(collection->name())),
                "coll"};
  }
  if (!after) return {.collection = collection, .from = batch.to, .to = batch.to};

  // The first batch is sized for the largest report met lately, so it may be far from enough.
  auto bytes = reader.stream().events().bytes().size();
  while (batch.has_more && !batch.is_dropped && bytes < report_batch_bytes / 2) {
    reader.fetch(Duration{1});
    bytes += reader.stream().events().bytes().size();
    append_batch(batch, reader.take_batch());
  }
  link.job().note_result(bytes);
  return batch;
}

}  // namespace riffle::store
