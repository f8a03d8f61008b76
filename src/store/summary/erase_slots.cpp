#include "store/summary/erase_slots.hpp"

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

constexpr Duration wait_between_looks{100};

bson::Document filter_of_each(std::span<const NodeWindow> ranges, Window times) {
  std::vector narrowed(ranges.begin(), ranges.end());
  for (auto& range : narrowed) range.window = times;
  return filter_of_days(narrowed);
}

/// Visits each node's stored days of which `times` has only a part.
void visit_cut_days(Link& link, const std::string& companion, std::span<const NodeWindow> ranges,
                    Window times, const std::function<void(bson::View)>& visit) {
  std::optional<Instant> visited;
  for (const auto edge : {times.from, times.to}) {
    const auto day = start_of_day(edge);
    if (edge == day || std::exchange(visited, day) == day) continue;
    link.find(companion, filter_of_each(ranges, {day, edge}), {}, [&](bson::View document) {
      visit(document);
      return true;
    });
  }
}

void check_uncut(const StoredDay& day, Window times, Instant horizon) {
  const auto& summary = day.summary;
  for (const auto slot : summary.slots()) {
    const auto whole = summary.times_of(slot);
    if (summary.rows[slot] == 0 || (day.live[slot] && whole.from >= horizon) ||
        !times.overlaps(whole) || times.covers(whole))
      continue;
    throw Error{
        Code::conflict,
        fmt::format("this would cut the final slot from {} to {}, which can only be deleted "
                    "whole, with a from and a to on multiples of {}",
                    to_text(whole.from), to_text(whole.to), to_text(summary.every)),
        times.from > whole.from ? "from" : "to"};
  }
}

bool may_turn_final(const RetentionPolicy& policy, Window times) {
  return policy.has_lasting_summaries() && policy.expires_reports() &&
         times.overlaps({std::max(policy.expiry.expired_before, policy.expiry.final_before),
                         policy.expiry.horizon});
}

/// The definition, once each day in `times` is either final, or sure to be summarised again.
std::optional<Definition> await_maintainer(Link& link, const Collection& collection, Window times) {
  if (collection.is_within_write_grace() && !may_turn_final(collection.policy(), times))
    return collection.definition;
  std::optional<std::uint64_t> deleted_by;
  bool is_marked = false;
  while (true) {
    auto definition = read_definition(link, collection.listing);
    if (!definition) return collection.has_own_definition() ? std::nullopt : collection.definition;
    if (is_marked || !may_turn_final(definition->policy, times)) return definition;

    if (!deleted_by) deleted_by = collection.newest_write(link);
    link.job().sleep_for(wait_between_looks);
    const auto state = read_state(link, definition->companion);
    // Without a checkpoint, a whole build is still to come.
    is_marked =
        !state || state->progress.checkpoint.empty() || state->progress.has_passed(*deleted_by);
  }
}

/// It leaves the day stale, for the maintainer to summarise again or remove.
std::int64_t erase_in_day(Link& link, const std::string& companion, bson::Document stored,
                          Window times, bool dry_run) {
  using bson::object;
  while (true) {
    auto day = StoredDay::decode(stored);
    const auto final = day.final_slots({});
    // Another delete, or the maintainer, may come between.
    const auto unchanged = filter_of_unchanged(day);
    const bool is_changed = day.summary.erase(times) > 0 || day.due;
    day.live &= day.summary.slots_with_rows();
    const auto erased = static_cast<std::int64_t>((final & ~day.summary.slots_with_rows()).count());
    if (!is_changed || dry_run) return erased;
    day.stale_from = day.summary.day;
    day.due = wall_time();
    const auto replacement = bson::array(object("$replaceWith", object("$literal", day.encode())));
    if (link.update_one(companion, unchanged, replacement.items)) return erased;
    auto present = link.find_one(companion, object(id_field, stored.view().find(id_field)));
    if (!present) return 0;
    stored = std::move(*present);
  }
}

/// A day that the maintainer follows may have a report that came after the delete, unless all its
/// slots are final and current. Such a day is only emptied, and the maintainer looks at it again.
void erase_days(Link& link, const Definition& definition, bson::View days) {
  using bson::array;
  using bson::object;
  const auto absent = object("$exists", false);
  const auto is_settled =
      object("$or", array(filter_of_all_days({.to = definition.policy.expiry.expired_before}),
                          object("stale_from", absent, "live", absent)));
  // A day in the archive has been left stale, and the maintainer counts what it has lost.
  const auto outside = bson::concat(days, object("order", absent));
  link.delete_many(definition.companion, object("$and", array(outside, is_settled)), {});
  const auto emptied =
      object("node", 1, "day", 1, "stale_from", "$day", "due", object("$literal", wall_time()));
  link.update_many(definition.companion, outside, array(object("$project", emptied)).items);
  const auto in_archive = bson::concat(days, object("order", object("$exists", true)));
  link.find(definition.companion, in_archive, object("batchSize", 8), [&](bson::View stored) {
    erase_in_day(link, definition.companion, bson::Document{stored}, {}, false);
    return true;
  });
}

}  // namespace

void check_cuts_no_slot(Link& link, const Collection& collection,
                        std::span<const NodeWindow> ranges) {
  const auto& policy = collection.policy();
  if (ranges.empty() || !policy.has_lasting_summaries() || policy.are_summaries_set_aside) return;
  const auto& expiry = policy.expiry;
  const auto times = ranges.front().window.within(
      {expiry.final_from, std::max(expiry.horizon, expiry.final_before)});
  if (times.empty()) return;
  visit_cut_days(link, collection.definition->companion, ranges, times, [&](bson::View stored) {
    check_uncut(StoredDay::decode(stored), times, expiry.horizon);
  });
}

std::int64_t erase_final_slots(Link& link, const Collection& collection,
                               std::span<const NodeWindow> ranges, bool dry_run) {
  if (ranges.empty() || !collection.storage().has_change_stream) return 0;
  const auto definition =
      dry_run ? collection.definition : await_maintainer(link, collection, ranges.front().window);
  if (!definition) return 0;
  const auto& policy = definition->policy;
  if (!policy.summaries || policy.are_summaries_set_aside) return 0;
  // Also the summaries that have expired, and wait to be deleted.
  const auto times = ranges.front().window.within(
      {.to = std::max(policy.expiry.expired_before, policy.expiry.final_before)});
  if (times.empty()) return 0;

  const auto& companion = definition->companion;
  std::int64_t slots = 0;
  visit_cut_days(link, companion, ranges, times, [&](bson::View stored) {
    slots += erase_in_day(link, companion, bson::Document{stored}, times, dry_run);
  });
  const Window whole_days{start_of_day(times.from + day_length - Duration{1}),
                          start_of_day(times.to)};
  if (whole_days.empty()) return slots;
  slots +=
      count_slots(link, companion, filter_of_each(ranges, whole_days.within(policy.final_times())),
                  SlotKind::final);
  if (!dry_run) erase_days(link, *definition, filter_of_each(ranges, whole_days));
  return slots;
}

std::int64_t erase_unused_slots(Link& link, const Collection& collection,
                                std::span<const NodeWindow> nodes, bool dry_run) {
  if (nodes.empty()) return 0;
  auto companions = unused_companions(link, collection.name());
  if (collection.definition) std::erase(companions, collection.definition->companion);
  if (collection.policy().are_summaries_set_aside)
    companions.push_back(collection.definition->companion);
  const auto filter = filter_of_days(nodes);
  std::int64_t slots = 0;
  for (const auto& companion : companions) {
    slots += count_slots(link, companion, filter, SlotKind::final);
    if (dry_run) continue;
    link.delete_many(companion, filter_of_packs(nodes), {});
    link.delete_many(companion, filter, {});
  }
  return slots;
}

}  // namespace riffle::store
