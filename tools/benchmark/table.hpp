#pragma once

#include <cstdint>
#include <string_view>

#include "figure.hpp"

// The results, printed as Markdown a row at a time.
namespace riffle::benchmark {

struct Target {
  enum class Kind : std::uint8_t { none, speed, cost };

  Kind kind = Kind::none;
  double bound = 0;
};

/// Riffle must be at least this many times as fast as its rival.
constexpr Target speed_at_least(double bound) { return {Target::Kind::speed, bound}; }
/// Riffle must cost at most this many times what its rival does.
constexpr Target cost_at_most(double bound) { return {Target::Kind::cost, bound}; }

void print_heading();

void print_comparison(std::string_view work, const Figure& ours, std::string_view rival,
                      const Figure& theirs, Target target = {});

/// For a figure that must not pass `limit` in any round.
void print_bounded(std::string_view work, const Figure& ours, double limit);

}  // namespace riffle::benchmark
