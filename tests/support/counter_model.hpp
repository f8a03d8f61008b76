#pragma once

#include <optional>
#include <random>
#include <vector>

// A slow and literal reading of the manual's rule for counters. Time goes in ticks.
namespace riffle::testing {

inline constexpr int ticks_an_hour = 4;
inline constexpr int tick_seconds = 3'600 / ticks_an_hour;

struct MeterSample {
  int tick = 0;
  double value = 0;
};

/// In order of time, with dips, dropouts, spikes, resets, swaps, idle times and silences. Values
/// are multiples of a quarter, so that no comparison depends on rounding.
std::vector<MeterSample> dirty_counter(std::mt19937& random, int ticks, bool has_ties);

struct MeterOptions {
  bool is_plain = false;
  std::optional<double> wrap;
  std::optional<double> max_rate;
  /// In ticks.
  std::optional<int> max_gap;

  static MeterOptions random(std::mt19937& random);
};

struct MeterFigures {
  std::optional<double> increase;
  int resets = 0;
  int glitches = 0;

  MeterFigures& operator+=(const MeterFigures& other);
};

/// The figures of each tick.
std::vector<MeterFigures> figures_by_tick(std::vector<MeterSample> samples, int ticks,
                                          const MeterOptions& options);

}  // namespace riffle::testing
