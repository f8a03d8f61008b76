#include "cli/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"

namespace riffle::cli {
namespace {

Duration usual_interval(const std::vector<Point>& points) {
  std::vector<Duration> intervals;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const auto reports = static_cast<Duration::rep>(points[i - 1].count);
    intervals.push_back((points[i].time - points[i - 1].time) / reports);
  }
  std::ranges::sort(intervals);
  return intervals.empty() ? Duration{0} : intervals[(intervals.size() - 1) / 2];
}

std::vector<Segment> split(const std::vector<Point>& points, Duration longest_step) {
  std::vector<Segment> segments;
  for (const auto& point : points) {
    if (segments.empty() || point.time - segments.back().back().time > longest_step)
      segments.emplace_back();
    segments.back().push_back(point);
  }
  return segments;
}

using namespace std::chrono;
using namespace std::chrono_literals;

constexpr auto round_durations = std::to_array<Duration>(
    {1ms, 2ms,  5ms,  10ms, 20ms,  50ms,  100ms, 200ms, 500ms, 1s, 2s, 5s,  10s, 15s,
     30s, 1min, 2min, 5min, 10min, 15min, 30min, 1h,    2h,    3h, 6h, 12h, 24h});
constexpr auto round_months = std::to_array({1, 2, 3, 6, 12, 24, 60, 120, 240, 600});

std::pair<long double, long double> value_range(const Chart& chart) {
  auto low = std::numeric_limits<long double>::max();
  auto high = -low;
  for (const auto& series : chart.series) {
    for (const auto& segment : series.segments) {
      for (const auto& point : segment) {
        low = std::min<long double>(low, point.min);
        high = std::max<long double>(high, point.max);
      }
    }
  }
  if (high - low > std::abs(high) * 1e-12L) return {low, high};
  const auto margin = high == 0 ? 1 : std::abs(high) / 10;
  return {low - margin, high + margin};
}

std::vector<LocalTime> month_starts(LocalTime from, LocalTime to, std::size_t most) {
  const auto needed = (to - from) / months{1} / static_cast<int>(most);
  const auto* round = std::ranges::upper_bound(round_months, needed);
  const int step = round == round_months.end() ? static_cast<int>(needed) + 1 : *round;
  const int first_year = static_cast<int>(year_month_day{floor<days>(from)}.year());
  std::vector<LocalTime> starts;
  for (int count = first_year * 12 / step * step;; count += step) {
    const local_days start{year{count / 12} / (count % 12 + 1) / 1};
    if (start > to) return starts;
    starts.emplace_back(start);
  }
}

std::vector<LocalTime> multiples(LocalTime from, LocalTime to, Duration step) {
  std::vector<LocalTime> times;
  for (auto time = from - from.time_since_epoch() % step; time <= to; time += step) {
    times.push_back(time);
  }
  return times;
}

/// The first label has the whole date, and so has one where the day changes.
std::string tick_pattern(Duration step, bool needs_date) {
  if (step >= days{1}) return "%Y-%m-%d";
  const std::string clock = step >= 1s ? "%H:%M:%S" : "%H:%M:%E3S";
  return (needs_date ? "%Y-%m-%d " : "") + (step >= 1min ? "%H:%M" : clock);
}

}  // namespace

std::vector<Segment> split_at_gaps(const std::vector<Point>& points, Duration bucket) {
  // Half a bucket at least, since those of the calendar vary in length.
  return split(points, bucket + std::max(usual_interval(points) * 3, bucket) / 2);
}

std::vector<Segment> split_at_missing_buckets(const std::vector<Point>& points, Duration bucket) {
  return split(points, bucket * 3 / 2);
}

std::string Chart::caption() const {
  return fmt::format("line: {} of each {}; {}time in {}", figure.value_or("mean"),
                     every.value_or(to_text(bucket)), figure ? "" : "band: min to max; ",
                     zone.name());
}

ValueAxis::ValueAxis(const Chart& chart, std::size_t most_steps) {
  const auto [low, high] = value_range(chart);
  for (auto power = std::pow(10.0L, std::floor(std::log10((high - low) / most_steps)));;
       power *= 10) {
    for (const int factor : {1, 2, 5}) {
      step_ = factor * power;
      // The slack keeps a value that is a tick, but for rounding, from adding a step.
      low_ = std::floor(low / step_ + 1e-6L) * step_;
      high_ = std::ceil(high / step_ - 1e-6L) * step_;
      if (std::round((high_ - low_) / step_) <= most_steps) return;
    }
  }
}

double ValueAxis::place_of(double value) const {
  return std::clamp(static_cast<double>((value - low_) / (high_ - low_)), 0.0, 1.0);
}

std::vector<Tick> ValueAxis::ticks() const {
  std::vector<Tick> ticks;
  const auto steps = std::lround((high_ - low_) / step_);
  const auto first = std::llround(low_ / step_);
  for (long i = 0; i <= steps; ++i) {
    ticks.push_back({static_cast<double>(i) / static_cast<double>(steps),
                     fmt::format("{:.14g}", (first + i) * step_)});
  }
  return ticks;
}

double place_of(const Chart& chart, Instant time) {
  return std::clamp(duration<double>{time - chart.from} / (chart.to - chart.from), 0.0, 1.0);
}

std::vector<Tick> time_ticks(const Chart& chart, std::size_t most) {
  const auto step = round_part_of(chart.to - chart.from, most);
  const auto from = chart.zone.to_local(chart.from);
  const auto to = chart.zone.to_local(chart.to);
  const bool by_month = step > days{15};
  std::vector<Tick> ticks;
  std::optional<local_days> last_day;
  for (const auto local : by_month ? month_starts(from, to, most) : multiples(from, to, step)) {
    const auto time = *chart.zone.to_instant(local, TimeUse::bound);
    if (time < chart.from || time > chart.to) continue;
    const bool is_new_day = std::exchange(last_day, floor<days>(local)) != floor<days>(local);
    const auto pattern = by_month ? "%Y-%m" : tick_pattern(step, is_new_day);
    ticks.push_back({place_of(chart, time), chart.zone.format(pattern, time)});
  }
  if (ticks.empty()) ticks.push_back({0, chart.zone.format("%Y-%m-%d %H:%M", chart.from)});
  return ticks;
}

Duration round_part_of(Duration span, std::size_t most) {
  const auto needed = (span + Duration{most - 1}) / static_cast<Duration::rep>(most);
  const auto* round = std::ranges::lower_bound(round_durations, needed);
  return round == round_durations.end() ? ceil<days>(needed) : *round;
}

}  // namespace riffle::cli
