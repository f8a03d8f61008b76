#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "riffle/cli/plot/chart.hpp"

namespace riffle::cli {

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
