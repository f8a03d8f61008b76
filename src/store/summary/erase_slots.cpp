#include "riffle/store/summary/erase_slots.hpp"

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/state.hpp"
#include "riffle/store/write/horizon.hpp"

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

void check_uncut(const StoredDay& day, Window times) {
  const auto& summary = day.summary;
  for (const auto slot : summary.slots_in(summary.times())) {
    const auto whole = summary.times_of(slot);
    if (summary.rows[slot] == 0 || !times.overlaps(whole) || times.covers(whole)) continue;
    throw Error{
        Code::conflict,
        fmt::format("this would cut the final slot from {} to {}, which can only be deleted "
                    "whole; move from and to onto multiples of {}",
                    to_text(whole.from), to_text(whole.to), to_text(summary.every)),
        times.from > whole.from ? "from" : "to"};
  }
}

bool may_turn_final(const Keeping& keeping, Window times) {
  return keeping.has_lasting_summaries() && keeping.expires_reports() &&
         times.overlaps({keeping.expiry.expired_before, keeping.expiry.horizon});
}

/// The definition, once each day in `times` is either final, or sure to be summarised again.
std::optional<Definition> await_maintainer(Link& link, const Collection& collection, Window times) {
  if (has_landed_in_time(collection) && !may_turn_final(collection.keeping(), times))
    return collection.definition;
  std::optional<std::uint64_t> deleted_by;
  bool is_marked = false;
  while (true) {
    auto definition = read_definition(link, collection.listing);
    if (!definition) return collection.has_own_definition() ? std::nullopt : collection.definition;
    if (is_marked || !may_turn_final(definition->keeping, times)) return definition;

    if (!deleted_by) deleted_by = collection.newest_write(link);
    link.job().sleep_for(wait_between_looks);
    const auto state = read_state(link, definition->companion);
    // Without a checkpoint, a whole build is still to come.
    is_marked =
        !state || state->progress.checkpoint.empty() || state->progress.has_passed(*deleted_by);
  }
}

std::int64_t erase_in_day(Link& link, const std::string& companion, bson::Document stored,
                          Window times, bool dry_run) {
  while (true) {
    auto day = StoredDay::decode(stored);
    const auto erased = static_cast<std::int64_t>(day.summary.erase(times));
    if (erased == 0 || dry_run) return erased;

    // Another delete may have come between.
    const auto id = stored.view().find(id_field);
    const auto unchanged = bson::object(id_field, id, "rows", stored.view().find("rows"));
    const bool is_done =
        day.summary.has_rows()
            ? link.update_one(
                  companion, unchanged,
                  bson::array(bson::object("$replaceWith", bson::object("$literal", day.encode())))
                      .items)
            : link.delete_many(companion, unchanged, {}) > 0;
    if (is_done) return erased;
    auto present = link.find_one(companion, bson::object(id_field, id));
    if (!present) return 0;
    stored = std::move(*present);
  }
}

}  // namespace

void check_cuts_no_slot(Link& link, const Collection& collection,
                        std::span<const NodeWindow> ranges) {
  const auto& keeping = collection.keeping();
  if (ranges.empty() || !keeping.has_lasting_summaries()) return;
  const auto times =
      ranges.front().window.within({keeping.expiry.final_from, keeping.expiry.horizon});
  if (times.empty()) return;
  visit_cut_days(link, collection.definition->companion, ranges, times,
                 [times](bson::View stored) { check_uncut(StoredDay::decode(stored), times); });
}

std::int64_t erase_final_slots(Link& link, const Collection& collection,
                               std::span<const NodeWindow> ranges, bool dry_run) {
  if (ranges.empty() || collection.listing.series) return 0;
  const auto definition =
      dry_run ? collection.definition : await_maintainer(link, collection, ranges.front().window);
  if (!definition) return 0;
  const auto times = ranges.front().window.within(definition->keeping.final_times());
  if (times.empty()) return 0;

  const auto& companion = definition->companion;
  std::int64_t slots = 0;
  visit_cut_days(link, companion, ranges, times, [&](bson::View stored) {
    slots += erase_in_day(link, companion, bson::Document{stored}, times, dry_run);
  });
  const Window whole_days{start_of_day(times.from + day_length - Duration{1}),
                          start_of_day(times.to)};
  if (whole_days.empty()) return slots;
  const auto filter = filter_of_each(ranges, whole_days);
  slots += count_slots(link, companion, filter);
  if (!dry_run) link.delete_many(companion, filter, {});
  return slots;
}

}  // namespace riffle::store
