#include "store/storage/archive/archive.hpp"

#include <algorithm>
#include <stdexcept>

#include "riffle/store/layout/fields.hpp"

namespace riffle::store {
namespace {

constexpr std::string_view order_index = "order";

/// A report a minute.
constexpr std::size_t usual_rows_in_day = 1'440;

/// The days of an archive, in the storage order of their reports.
class DayLayout final : public Layout {
public:
  explicit DayLayout(std::shared_ptr<const Layout> reports)
      : Layout({.layout = LayoutKind::index}, {{"order", "day", std::string{id_field}}, {}}),
        reports_(std::move(reports)) {}

  Location locate(bson::View day) const override {
    const auto id = day.text(id_field);
    return {std::string{id.substr(0, id.find('\t'))}, day.date("day").value_or(first_time)};
  }

protected:
  void add_address(bson::Builder& /*document*/, const Report& /*report*/, bson::View /*data*/,
                   unsigned /*attempt*/) const override {
    throw std::logic_error{"a report is to be stored as a day"};
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    const auto range = reports_->range_for({node});
    if (!range) return std::nullopt;
    return ArchivePlace{ArchivePlace::of(*reports_, range->low).order, time}.entry();
  }

private:
  std::shared_ptr<const Layout> reports_;
};

/// A node's keys begin with its name and a dot. Without nodes, all days have one order.
bson::Document order_of(const Layout& layout, bson::View entry) {
  if (!layout.has_nodes()) return bson::object("order", "");
  const auto first = *entry.begin();
  const auto key = layout.id_is_address() ? first.text() : std::nullopt;
  const auto dot = key ? key->find('.') : std::string_view::npos;
  if (dot == std::string_view::npos) return bson::object("order", first);
  return bson::object("order", key->substr(0, dot + 1));
}

/// For an entry that is no report's.
Instant time_near(const Layout& layout, bson::View entry, const Location& location) {
  if (layout.id_is_address()) return std::clamp(location.time, first_time, end_of_time);
  const auto node =
      layout.has_nodes() ? NodeField{layout.shape()}.in(entry) : std::string{unnamed_node};
  const auto range = node ? layout.range_for({*node}) : std::nullopt;
  return !range || std::is_lteq(compare(entry, range->low.view())) ? first_time : end_of_time;
}

bool is_same_archive(const Archive* known, const std::optional<Definition>& definition) {
  const bool is_read = definition && definition->policy.archive_edge.before > first_time &&
                       !definition->policy.are_summaries_set_aside;
  if (known == nullptr) return !is_read;
  return is_read && known->edge == definition->policy.archive_edge &&
         known->companion() == definition->companion;
}

}  // namespace

void create_archive_indexes(Link& link, const std::string& companion, const Layout& layout) {
  using bson::object;
  bson::Builder indexes;
  const auto add = [&indexes](std::string_view name, bson::View key, std::string_view field) {
    indexes.push(object("name", name, "key", key, "partialFilterExpression",
                        object(field, object("$exists", true))));
  };
  indexes.push(object("name", order_index, "key", object("order", 1, "day", 1, id_field, 1)));
  add(archive_index, object("day", 1, "packed", 1, "archived", 1), "order");
  add(sealed_index, object("sealed_for", 1, "sealed", 1), "sealed_for");
  if (!layout.locates_by_id()) add("ids", object("highest_id", 1, "lowest_id", 1), "highest_id");
  link.write_command(object("createIndexes", companion, "indexes", indexes.array()));
}

bson::Document filter_of_archive(Window days) {
  using bson::object;
  return object("order", object("$exists", true), "day", object("$gte", days.from, "$lt", days.to));
}

Instant end_of_archive(Link& link, const std::string& companion) {
  using bson::object;
  const auto last =
      link.find_one(companion, filter_of_archive({}),
                    object("sort", object("day", -1), "projection", object("day", 1)));
  return last ? last->view().date("day").value() + day_length : first_time;
}

bool has_archived_reports(Link& link, const std::string& companion, bson::View collection) {
  using bson::object;
  const auto has = [&](bson::View filter) {
    return link.find_one(companion, filter, object("projection", object(id_field, 1))).has_value();
  };
  return has(bson::concat(filter_of_archive({}), object("archived", object("$gt", 0)))) ||
         has(object("sealed_for", object("$exists", true, "$ne", collection.find(id_field))));
}

ArchivePlace ArchivePlace::of(const Layout& layout, bson::View entry) {
  const auto location = layout.locate(entry);
  return {order_of(layout, entry),
          location.has_place() ? location.time : time_near(layout, entry, location)};
}

bson::Document ArchivePlace::entry() const {
  return bson::concat(order, bson::object("day", time, id_field, bson::MinKey{}));
}

Archive::Archive(Link& link, const Collection& collection, const Definition& definition)
    : edge(definition.policy.archive_edge),
      layout(collection.layout),
      identity(collection.listing.identity),
      days{
          {.listing = {definition.companion, "collection"}, .index_name = std::string{order_index}},
          std::nullopt,
          std::make_shared<DayLayout>(layout)},
      rows_in_day(std::make_shared<std::atomic<std::size_t>>(usual_rows_in_day)) {
  // A move may have been committed on the shard of its documents, and not yet on that of its pack.
  if (link.server().kind == Server::Kind::router) days.command_options = settled_read();
}

Archive Archive::in(const MongoSession& session) const {
  auto archive = *this;
  archive.days.command_options = session.with({});
  return archive;
}

KeyRange Archive::days_of(const KeyRange& range) const {
  auto low = ArchivePlace::of(*layout, range.low);
  auto high = ArchivePlace::of(*layout, range.high);
  if (low.time < end_of_time) low.time = start_of_day(low.time);
  high.time += Duration{1};
  return {{low.entry(), high.entry(), range.by_time}, &days.layout->index(), range.node};
}

std::optional<StoredDay> Archive::find_day(Link& link, std::string_view id) const {
  const auto stored = link.find_one(companion(), bson::object(id_field, id), days.command_options);
  if (!stored || !stored->view().find("order")) return std::nullopt;
  return StoredDay::decode(*stored);
}

void KnownArchive::learn(Link& link, const Collection& collection,
                         const std::optional<Definition>& definition, Clock::time_point as_of) {
  std::unique_lock lock{mutex_};
  auto archive = archive_;
  lock.unlock();
  if (!is_same_archive(archive.get(), definition)) {
    archive = is_same_archive(nullptr, definition)
                  ? nullptr
                  : std::make_shared<const Archive>(link, collection, *definition);
  }
  lock.lock();
  if (as_of < as_of_) return;
  if (!is_same_archive(archive_.get(), definition)) archive_ = std::move(archive);
  as_of_ = as_of;
}

// Nothing moves in a collection that has no definition of its own.
std::shared_ptr<const Archive> KnownArchive::get(Link& link, const Collection& collection) {
  const auto now = Clock::now();
  {
    const std::scoped_lock lock{mutex_};
    if (now - as_of_ <= write_grace) return archive_;
  }
  const auto own = read_definition_(link, collection.listing);
  learn(link, collection, own ? own : collection.definition, now);
  const std::scoped_lock lock{mutex_};
  return archive_;
}

void with_archive(Link& link, const Collection& collection,
                  const std::function<void(const Archive*)>& work) {
  constexpr int most_packs_gone = 3;
  if (!collection.archive) {
    work(nullptr);
    return;
  }
  auto& known = *collection.archive;
  auto archive = known.get(link, collection);
  for (int packs_gone = 0;;) {
    try {
      work(archive.get());
    } catch (const PackGone&) {
      if (++packs_gone == most_packs_gone) throw;
      continue;
    }
    auto present = known.get(link, collection);
    if (present == archive) return;
    archive = std::move(present);
  }
}

}  // namespace riffle::store
