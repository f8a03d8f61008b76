#include "store/maintain/refresh.hpp"

#include <algorithm>
#include <tuple>

#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

/// The checkpoint stands still meanwhile.
constexpr Duration refresh_step_time{300};

/// The slots before the stale ones are kept, if they are of the present build and none can be
/// final.
bool keeps_earlier_slots(const Step& step, const StoredDay& day) {
  return day.build == step.progress.build && !step.final_days().contains(day.summary.day);
}

Window times_to_read(const Step& step, const StoredDay& day) {
  const auto whole = day.summary.times();
  return keeps_earlier_slots(step, day) ? whole.within({.from = day.stale_from.value()}) : whole;
}

/// What the reports that are read are added to. Final slots keep their length.
StoredDay start_for(const Step& step, const StoredDay& day) {
  auto start = step.empty_day(day.node, day.summary.day);
  if (keeps_earlier_slots(step, day)) {
    start.summary = day.summary;
    start.summary.erase(times_to_read(step, day));
  } else if (day.final_slots(step.final_days()).any()) {
    start.summary = {day.summary.day, day.summary.every};
  }
  return start;
}

/// A final slot of the stored day stays, unless at least as many reports have been read for it.
void keep_final_slots(const Step& step, const StoredDay& stored, StoredDay& day) {
  auto& summary = day.summary;
  const bool is_retained = summary.day >= step.policy().expiry.horizon;
  auto kept = stored.final_slots(step.final_days());
  for (const auto slot : summary.slots()) {
    kept[slot] = kept[slot] && !reports_replace_slot(summary.rows[slot], stored.summary.rows[slot]);
    if (kept[slot] && is_retained && summary.rows[slot] > 0)
      day.make_stale_from(summary.times_of(slot).from);
  }
  if (is_retained) day.live = summary.slots_with_rows() & ~kept;
  summary.replace(kept, stored.summary);
}

void refresh(const Step& step, std::vector<StoredDay> days) {
  std::ranges::sort(days, {},
                    [](const StoredDay& day) { return std::tie(day.node, day.summary.day); });
  std::vector<NodeWindow> ranges;
  ranges.reserve(days.size());
  for (const auto& day : days) ranges.push_back({day.node, times_to_read(step, day)});

  const auto collection = step.as_of_checkpoint();
  auto stream = RowStream::range_by_range(step.link, collection, std::move(ranges));
  const auto* row = stream.next_with_place();
  for (const auto& stored : days) {
    auto day = start_for(step, stored);
    step.summarise(day, stream, row);
    const bool can_be_final = step.final_days().contains(day.summary.day);
    if (can_be_final) keep_final_slots(step, stored, day);
    step.writes.store(day, can_be_final ? &stored : nullptr);
    if (step.is_over(refresh_step_time)) break;
  }
  // Without the UUID check, another collection of the same name may have been read.
  if (step.collection.command_options.view().empty()) collection.check_still_there(step.link);
  step.commit();
}

}  // namespace

bool refresh_due_days(const Step& step) {
  const auto now = wall_time();
  const auto& policy = step.policy();
  // A `delete` can leave a day stale after its reports have expired.
  auto days = find_stale_days(step.link, step.companion(), {.from = policy.expiry.final_from}, now);
  if (days.empty()) return false;
  std::erase_if(days, [&](const StoredDay& day) {
    return step.writes.try_postpone(day, policy.summaries->every, now);
  });
  refresh(step, std::move(days));
  return true;
}

bool refresh_days_in(const Step& step, Window days) {
  auto found = find_stale_days(step.link, step.companion(), days, last_due);
  if (found.empty()) return false;
  refresh(step, std::move(found));
  return true;
}

}  // namespace riffle::store
