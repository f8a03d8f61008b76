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

std::vector<Run> split(const std::vector<Point>& points, Duration longest_step) {
  std::vector<Run> runs;
  for (const auto& point : points) {
    if (runs.empty() || point.time - runs.back().back().time > longest_step) runs.emplace_back();
    runs.back().push_back(point);
  }
  return runs;
}

}  // namespace

std::vector<Run> split_at_gaps(const std::vector<Point>& points, Duration bucket) {
  // Half a bucket at least, since those of the calendar vary in length.
  return split(points, bucket + std::max(usual_interval(points) * 3, bucket) / 2);
}

std::vector<Run> split_at_missing_buckets(const std::vector<Point>& points, Duration bucket) {
  return split(points, bucket * 3 / 2);
}

std::string Chart::caption() const {
  return fmt::format("line: {} of each {}; {}time in {}", figure.value_or("mean"),
                     every.value_or(to_text(bucket)), figure ? "" : "band: min to max; ",
                     zone.name());
}

}  // namespace riffle::cli
