#include "riffle/cli/plot/chart.hpp"

#include <algorithm>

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

}  // namespace

std::vector<Run> split_at_gaps(const std::vector<Point>& points, Duration bucket) {
  const auto longest_step = bucket + usual_interval(points) * 3 / 2;
  std::vector<Run> runs;
  for (const auto& point : points) {
    if (runs.empty() || point.time - runs.back().back().time > longest_step) runs.emplace_back();
    runs.back().push_back(point);
  }
  return runs;
}

std::string Chart::caption() const {
  return fmt::format("line: mean of each {}; band: min to max; time in {}", to_text(bucket),
                     zone.name());
}

}  // namespace riffle::cli
