#include "riffle/store/summary/companion.hpp"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/core.h>

#include "riffle/codec/pack/pack.hpp"
#include "riffle/store/layout/fields.hpp"
#include "store/storage/archive/archive.hpp"

namespace riffle::store {
namespace {

/// Summaries that were made by other rules are built anew, unless they are final.
constexpr int summary_format = 3;
constexpr int most_stale_days_counted = 100'000;
constexpr int most_days_found = 1'000;
constexpr std::size_t most_bytes_found = 4 * mebibyte;
/// Fetching a day, and finding its node, costs as much as reading so many reports.
constexpr std::int64_t reports_worth_a_day = 8;
/// Fewer days take only milliseconds, whatever they hold.
constexpr std::int64_t many_days = 5'000;

bson::Document is_within(Window times) { return bson::object("$gte", times.from, "$lt", times.to); }

BuildPlace decode_build_place(bson::View stored) {
  BuildPlace place{.from = stored.date("from").value_or(first_time),
                   .rows = stored.integer("rows"),
                   .archived = stored.integer("archived")};
  if (stored.find("node")) place.node = stored.text("node");
  if (stored.find("checked")) place.checked = stored.text("checked");
  return place;
}

}  // namespace

std::string unique_name() { return to_string(boost::uuids::random_generator{}()); }

std::string new_companion_name() { return std::string{companion_prefix} + unique_name(); }

void create_indexes(Link& link, const std::string& companion) {
  using bson::object;
  const auto indexes =
      bson::array(object("name", node_index, "key", object("node", 1, "day", 1)),
                  object("name", "day", "key", object("day", 1)),
                  object("name", due_index, "key", object("due", 1, "day", 1),
                         "partialFilterExpression", object("due", object("$exists", true))),
                  object("name", "packed", "key", object("packed", 1, "day", 1),
                         "partialFilterExpression", object("packed", true)));
  link.write_command(object("createIndexes", companion, "indexes", indexes));
}

void create_companion(Link& link, const std::string& name) {
  using bson::object;
  create_indexes(link, name);
  const auto first_state = object("$setOnInsert", object("beat", std::int64_t{0}));
  link.update_one(name, object(id_field, state_id), first_state, object("upsert", true));
}

void drop_companion(Link& link, const std::string& name) try {
  link.write_command(bson::object("drop", name));
} catch (const MongoError& error) {
  if (!error.is(ServerCode::namespace_not_found)) throw;
}

bson::Document filter_of_all_days(Window days) { return bson::object("day", is_within(days)); }

std::int64_t count_slots(Link& link, const std::string& companion, bson::View filter,
                         SlotKind kind) {
  using bson::array;
  using bson::object;
  const auto with_rows =
      object("input", object("$ifNull", array("$rows", array())), "cond", "$$this");
  const auto live = kind == SlotKind::all
                        ? object("$literal", 0)
                        : object("$size", object("$ifNull", array("$live", array())));
  const auto total = object(
      "$sum", object("$subtract", array(object("$size", object("$filter", with_rows)), live)));
  const auto pipeline =
      array(object("$match", filter), object("$group", object(id_field, nullptr, "slots", total)));
  std::int64_t slots = 0;
  link.aggregate(companion, pipeline, {}, [&slots](bson::View result) {
    slots = result.integer("slots");
    return true;
  });
  return slots;
}

void make_all_slots_final(Link& link, const std::string& companion, Window days) {
  using bson::object;
  link.update_many(companion, object("day", is_within(days), "live", object("$exists", true)),
                   object("$unset", object("live", true)));
}

bool has_slots(Link& link, const std::string& companion, Window days) {
  const auto only_id = bson::object("projection", bson::object(id_field, 1));
  return !days.empty() && link.find_one(companion, filter_of_all_days(days), only_id);
}

bson::Document filter_of_stale_days(Window days, Instant due_by) {
  return bson::object("due", bson::object("$lte", due_by), "day", is_within(days));
}

std::int64_t count_stale_days(Link& link, const std::string& companion, Window days,
                              Instant due_by) {
  return link.count(companion, filter_of_stale_days(days, due_by),
                    bson::object("hint", due_index, "limit", most_stale_days_counted));
}

std::optional<Instant> first_due(Link& link, const std::string& companion, Window days) {
  const auto first = link.find_one(companion, filter_of_stale_days(days, last_due),
                                   bson::object("hint", due_index, "sort", bson::object("due", 1),
                                                "projection", bson::object("due", 1)));
  return first ? first->view().date("due") : std::nullopt;
}

std::vector<StoredDay> find_days(Link& link, const std::string& companion, bson::View filter,
                                 bson::View options) {
  std::vector<StoredDay> found;
  std::size_t bytes = 0;
  link.find(companion, filter,
            bson::concat(options, bson::object("limit", most_days_found, "batchSize", 250)),
            [&](bson::View document) {
              found.push_back(StoredDay::decode(document));
              bytes += document.bytes().size();
              return bytes < most_bytes_found;
            });
  return found;
}

std::vector<StoredDay> find_stale_days(Link& link, const std::string& companion, Window days,
                                       Instant due_by) {
  return find_days(link, companion, filter_of_stale_days(days, due_by),
                   bson::object("hint", due_index));
}

std::vector<StoredDay> find_packed_days(Link& link, const std::string& companion, Window days) {
  return find_days(link, companion, bson::object("packed", true, "day", is_within(days)));
}

// Without a filter, MongoDB counts from what it records of a collection.
bool are_days_sparse(Link& link, const Collection& collection, SummaryCensus& census,
                     const std::string& prefix) {
  const auto known = census.findings();
  if (known.is_dense) return false;
  const auto documents_in = [&link](const std::string& name) {
    return link.read_command(bson::object("count", name)).view().integer("n");
  };
  const auto& companion = collection.definition->companion;
  const auto days = documents_in(companion);
  if (days < many_days || collection.policy().has_archive() ||
      documents_in(collection.name()) >= days * reports_worth_a_day) {
    census.add_to(known, [](auto& findings) { findings.is_dense = true; });
    return false;
  }
  if (prefix.empty()) return true;
  const auto [low, high] = bounds_of_text("node", collection.layout->shape().spelling_of(prefix));
  return link.count(companion, KeyBounds{low, high}.filter(), bson::object("limit", many_days)) ==
         many_days;
}

bson::Document Progress::source_for(const Collection& collection) {
  const auto& summaries = collection.policy().summaries;
  return bson::object(
      "uuid", collection.listing.identity.view().find(id_field), "name", collection.name(), "every",
      summaries ? std::optional{summaries->every.count()} : std::nullopt, "retreats",
      collection.policy().expiry.retreats, "format", summary_format, "packs", codec::Pack::version);
}

void Progress::count_archived(const StoredDay& day, std::int64_t change) {
  archived += change;
  if (building && day_id(day.node, day.summary.day) <= building->checked)
    building->archived += change;
}

bool Progress::is_of_another(const Listing& collection, const Listing& companion_now) const {
  const bool is_same = bson::object(id_field, source.view().find("uuid")) == collection.identity;
  return is_set_aside || (!is_same && companion == companion_now.identity);
}

Progress Progress::decode(bson::View stored) {
  Progress progress{.source = bson::Document{stored.members("source")},
                    .companion = bson::Document{stored.members("companion")},
                    .is_set_aside = stored.integer("set_aside") != 0,
                    .build = stored.integer("build"),
                    .checkpoint = ResumeToken::from_bson(stored.members("checkpoint")),
                    .final_before = stored.date("final_before").value_or(first_time),
                    .swept_before = stored.date("swept_before").value_or(first_time),
                    .archived = stored.integer("archived")};
  if (stored.find("building")) progress.building = decode_build_place(stored.members("building"));
  for (const auto& item : stored.members("finalised")) {
    const auto times = item.members();
    progress.finalised.push_back({times.date("before").value(), times.date("since").value()});
  }
  return progress;
}

bson::Document Progress::encode() const {
  bson::Builder stored;
  add_pairs(stored, "source", source, "companion", companion, "set_aside", is_set_aside, "build",
            build);
  if (building) {
    stored.add("building",
               bson::object("node", building->node, "from", building->from, "rows", building->rows,
                            "checked", building->checked, "archived", building->archived));
  }
  add_pairs(stored, "checkpoint", checkpoint.to_bson(), "final_before", final_before,
            "swept_before", swept_before, "archived", archived);
  bson::Builder waiting;
  for (const auto& [before, since] : finalised)
    waiting.push(bson::object("before", before, "since", since));
  stored.add("finalised", waiting.array());
  return stored.document();
}

std::optional<MaintainerState> read_state(Link& link, const std::string& companion) {
  const auto found = link.find_one(companion, bson::object(id_field, state_id), majority_read());
  if (!found) return std::nullopt;
  const auto stored = found->view();
  MaintainerState state{.version = stored.integer("beat"),
                        .progress = Progress::decode(stored.members("progress"))};
  if (const auto failure = stored.members("failure"); !failure.empty()) {
    state.failure = {std::string{failure.text("message")}, failure.date("since").value()};
  }
  return state;
}

std::optional<ArchiveSize> archive_size(Link& link, const Listing& listing,
                                        const Definition& definition) {
  const auto& policy = definition.policy;
  const auto& companion = definition.companion;
  ArchiveSize size{policy.archive_edge.before};
  if (size.before == first_time || policy.are_summaries_set_aside) return std::nullopt;
  const auto state = read_state(link, companion);
  if (!state) return size;
  size.reports = state->progress.archived;
  if (policy.archive_edge.is_receding && !policy.archive.length && size.reports <= 0 &&
      !has_archived_reports(link, companion, listing.identity))
    return std::nullopt;
  const auto stats = bson::object("$collStats", bson::object("storageStats", bson::View{}));
  link.aggregate(companion, bson::array(stats), {}, [&size](bson::View of_shard) {
    const auto storage = of_shard.members("storageStats");
    size.bytes += storage.integer("size") + storage.integer("totalIndexSize");
    return true;
  });
  return size;
}

void store_failure(Link& link, const std::string& companion,
                   const std::optional<Failure>& failure) {
  using bson::object;
  link.update_one(companion, object(id_field, state_id),
                  failure ? object("$set", object("failure", object("message", failure->message,
                                                                    "since", failure->since)))
                          : object("$unset", object("failure", true)));
}

}  // namespace riffle::store
