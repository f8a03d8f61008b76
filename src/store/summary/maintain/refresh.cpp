#include "riffle/store/summary/maintain/refresh.hpp"

#include <algorithm>
#include <tuple>

#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

/// The checkpoint stands still meanwhile.
constexpr Duration refresh_step_time{300};

/// The slots before the stale ones are kept, if they are of the present build.
Window times_to_read(const Step& step, const StoredDay& day) {
  const auto whole = day.summary.times();
  return day.build == step.progress.build ? whole.within({.from = day.stale_from.value()}) : whole;
}

StoredDay without_stale_slots(const Step& step, const StoredDay& day) {
  auto kept = step.empty_day(day.node, day.summary.day);
  if (day.build != step.progress.build) return kept;
  kept.summary = day.summary;
  kept.summary.erase(times_to_read(step, day));
  return kept;
}

void refresh(const Step& step, std::vector<StoredDay> days) {
  std::ranges::sort(days, {},
                    [](const StoredDay& day) { return std::tie(day.node, day.summary.day); });
  std::vector<NodeWindow> ranges;
  ranges.reserve(days.size());
  for (const auto& day : days) ranges.push_back({day.node, times_to_read(step, day)});

  const auto collection = step.as_of_checkpoint();
  auto stream = RowStream::range_by_range(step.link, collection, std::move(ranges));
  const auto* row = stream.next_row();
  for (const auto& day : days) {
    step.summarise(without_stale_slots(step, day), stream, row);
    if (step.is_over(refresh_step_time)) break;
  }
  // Without a guard, another collection of the same name may have been read.
  if (step.collection.guard.view().empty()) collection.check_still_there(step.link);
  step.commit();
}

}  // namespace

bool refresh_due_days(const Step& step) {
  const auto now = wall_time();
  const auto& keeping = step.keeping();
  auto days = find_stale_days(step.link, step.companion(), step.live_days(), now);
  if (days.empty()) return false;
  std::erase_if(days, [&](const StoredDay& day) {
    return step.writes.try_postpone(day, keeping.summaries->every, now);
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
