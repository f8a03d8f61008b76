#include "store/summary/erase_slots.hpp"

#include <map>
#include <ranges>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

constexpr Duration wait_between_looks{100};

/// What the ranges have of some times.
std::vector<NodeWindow> narrowed_to(Window times, std::span<const NodeWindow> ranges) {
  std::vector<NodeWindow> narrowed;
  for (const auto& [node, window] : ranges) {
    if (window.overlaps(times)) narrowed.push_back({node, window.within(times)});
  }
  return narrowed;
}

/// Ranges with the same times, by those. One filter can stand for each list.
class RangesByTimes {
public:
  void add(std::string_view node, Window times) {
    if (!times.empty()) lists_[{times.from, times.to}].push_back({node, times});
  }

  auto lists() const { return std::views::values(lists_); }

private:
  std::map<std::pair<Instant, Instant>, std::vector<NodeWindow>> lists_;
};

/// Visits each stored day of which a range has only a part, with the times of that range.
void visit_cut_days(Link& link, const std::string& companion, std::span<const NodeWindow> ranges,
                    const std::function<void(bson::View, Window)>& visit) {
  RangesByTimes cut;
  for (const auto& [node, times] : ranges) {
    for (const auto edge : {times.from, times.to}) {
      if (const auto day = start_of_day(edge); day != edge) cut.add(node, {day, day + day_length});
    }
  }
  for (const auto& days : cut.lists()) {
    link.find(companion, filter_of_days(days), {}, [&](bson::View stored) {
      const auto its_node = stored.text("node");
      for (const auto& [node, times] : ranges) {
        if (node == its_node && times.overlaps(days.front().window)) visit(stored, times);
      }
      return true;
    });
  }
}

void check_uncut(const StoredDay& day, Window times, Window asked, Instant horizon) {
  const auto& summary = day.summary;
  for (const auto slot : summary.slots()) {
    const auto whole = summary.times_of(slot);
    if (summary.rows[slot] == 0 || (day.live[slot] && whole.from >= horizon) ||
        !times.overlaps(whole) || times.covers(whole))
      continue;
    const auto refusal =
        fmt::format("this would cut the final slot from {} to {}, which can only be deleted whole",
                    to_text(whole.from), to_text(whole.to));
    const auto edge = times.from > whole.from ? times.from : times.to;
    if (edge == asked.from || edge == asked.to) {
      throw Error{Code::conflict,
                  fmt::format("{}, with a from and a to on multiples of {}", refusal,
                              to_text(summary.every)),
                  edge == asked.from ? "from" : "to"};
    }
    throw Error{
        Code::conflict,
        fmt::format("{}. The labels of node {} change at {}; have an admin move that change "
                    "to the start or the end of the slot with label",
                    refusal, cite(day.node), to_text(edge)),
        "match"};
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
                        std::span<const NodeWindow> ranges, Window asked) {
  const auto& policy = collection.policy();
  if (!policy.has_lasting_summaries() || policy.are_summaries_set_aside) return;
  const auto& expiry = policy.expiry;
  const auto final =
      narrowed_to({expiry.final_from, std::max(expiry.horizon, expiry.final_before)}, ranges);
  visit_cut_days(link, collection.definition->companion, final,
                 [&](bson::View stored, Window times) {
                   check_uncut(StoredDay::decode(stored), times, asked, expiry.horizon);
                 });
}

std::int64_t erase_final_slots(Link& link, const Collection& collection,
                               std::span<const NodeWindow> ranges, bool dry_run) {
  if (ranges.empty() || !collection.storage().has_change_stream) return 0;
  const auto definition =
      dry_run ? collection.definition : await_maintainer(link, collection, times_across(ranges));
  if (!definition) return 0;
  const auto& policy = definition->policy;
  if (!policy.summaries || policy.are_summaries_set_aside) return 0;
  // Also the summaries that have expired, and wait to be deleted.
  const auto final = narrowed_to(
      {.to = std::max(policy.expiry.expired_before, policy.expiry.final_before)}, ranges);

  const auto& companion = definition->companion;
  std::int64_t slots = 0;
  visit_cut_days(link, companion, final, [&](bson::View stored, Window times) {
    slots += erase_in_day(link, companion, bson::Document{stored}, times, dry_run);
  });
  RangesByTimes whole;
  for (const auto& [node, times] : final)
    whole.add(node, {start_of_day(times.from + day_length - Duration{1}), start_of_day(times.to)});
  for (const auto& days : whole.lists()) {
    if (const auto counted = narrowed_to(policy.final_times(), days); !counted.empty())
      slots += count_slots(link, companion, filter_of_days(counted), SlotKind::final);
    if (!dry_run) erase_days(link, *definition, filter_of_days(days));
  }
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
