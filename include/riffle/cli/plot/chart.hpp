#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/base/zone.hpp"

namespace riffle::cli {

/// The values of one bucket of time that has any.
struct Point {
  /// The middle of the bucket.
  Instant time;
  std::size_t count = 1;
  double min = 0;
  double mean = 0;
  double max = 0;
};

/// Points with no gap between them.
using Run = std::vector<Point>;

/// Breaks the points where the silence is half again as long as is usual between reports.
std::vector<Run> split_at_gaps(const std::vector<Point>& points, Duration bucket);

/// Breaks the points wherever a bucket has none.
std::vector<Run> split_at_missing_buckets(const std::vector<Point>& points, Duration bucket);

struct Series {
  std::string node;
  std::vector<Run> runs;
};

struct Chart {
  std::string field;
  Instant from;
  Instant to;
  Duration bucket;
  Zone zone;
  std::vector<Series> series;
  /// What the line shows. Without it, that is the mean, in a band from the minimum to the maximum.
  std::optional<std::string> figure;
  /// The buckets' period, if it was chosen. `bucket` is then their typical length.
  std::optional<std::string> every;

  /// What the line and the band show, and the zone.
  std::string caption() const;
};

}  // namespace riffle::cli
