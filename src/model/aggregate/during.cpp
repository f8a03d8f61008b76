#include "riffle/model/aggregate/during.hpp"

#include <algorithm>

namespace riffle {
namespace {

constexpr Duration week_length = std::chrono::weeks{1};
/// 1970 began on a Thursday.
constexpr Duration monday_to_epoch = std::chrono::days{3};

}  // namespace

During::During(std::span<const DailySpan> spans, Zone zone) : zone_(zone) {
  const Window week{Instant{}, Instant{week_length}};
  std::vector<Window> times;
  for (const auto& [from, to, days] : spans) {
    for (int day = 0; day < static_cast<int>(days.size()); ++day) {
      if (!days[day]) continue;
      const auto midnight = week.from + day * day_length;
      const Window span{midnight + from, midnight + (to > from ? to : to + day_length)};
      times.push_back(span.within(week));
      // Sunday's may end on Monday.
      times.push_back({week.from, span.to - week_length});
    }
  }
  for (const auto& [from, to] : united(std::move(times)))
    edges_.insert(edges_.end(), {from - week.from, to - week.from});
}

CountedTimes::Stretch CountedTimes::around(Instant time) {
  if (time < range_.from) return {{.to = range_.from}, false};
  if (time >= range_.to) return {{.from = range_.to}, false};
  if (during_ == nullptr) return {range_, true};
  if (!season_.contains(time)) season_ = during_->zone_.season_at(time);
  const auto in_week = (time.time_since_epoch() + season_.offset + monday_to_epoch) % week_length;
  const auto monday = time - in_week;
  const auto& edges = during_->edges_;
  const auto next = std::ranges::upper_bound(edges, in_week);
  const Window times{monday + (next == edges.begin() ? Duration{0} : next[-1]),
                     monday + (next == edges.end() ? week_length : *next)};
  return {times.within({season_.from, season_.to}).within(range_), (next - edges.begin()) % 2 == 1};
}

bool CountedTimes::cuts(Window times) {
  const auto first = around(times.from);
  for (auto stretch = first; stretch.times.to < times.to;) {
    stretch = around(stretch.times.to);
    if (stretch.counts != first.counts) return true;
  }
  return false;
}

}  // namespace riffle
