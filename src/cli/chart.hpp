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
using Segment = std::vector<Point>;

/// Breaks the points where the silence is half again as long as is usual between reports.
std::vector<Segment> split_at_gaps(const std::vector<Point>& points, Duration bucket);

/// Breaks the points wherever a bucket has none.
std::vector<Segment> split_at_missing_buckets(const std::vector<Point>& points, Duration bucket);

struct Series {
  /// Its node, or its group's labels.
  std::string name;
  std::vector<Segment> segments;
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

struct Tick {
  /// From 0 at the axis's low end to 1 at its high end.
  double place;
  std::string label;
};

/// Runs between round numbers that enclose a chart's values.
class ValueAxis {
public:
  /// With at most `most_steps`, which must be 2 or more, between its ticks.
  ValueAxis(const Chart& chart, std::size_t most_steps);

  double place_of(double value) const;
  std::vector<Tick> ticks() const;

private:
  // Long, because the distance between two doubles need not be one.
  long double step_ = 1;
  long double low_ = 0;
  long double high_ = 1;
};

double place_of(const Chart& chart, Instant time);

/// At round local times: at most `most`, and at least one.
std::vector<Tick> time_ticks(const Chart& chart, std::size_t most);

/// The shortest round duration that cuts `span` into at most `most` parts.
Duration round_part_of(Duration span, std::size_t most);

}  // namespace riffle::cli
