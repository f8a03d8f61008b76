#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/time.hpp"

namespace riffle::benchmark {

/// What one round measured: a single value, or one for each request.
using Samples = std::vector<double>;

struct Unit {
  std::string_view symbol;
  /// More is better.
  bool is_rate = false;
};

inline constexpr Unit in_milliseconds{"ms"};
inline constexpr Unit in_megabytes{"MB"};
inline constexpr Unit rows_per_second{"rows/s", true};
inline constexpr Unit requests_per_second{"requests/s", true};

/// One quantity, measured in several rounds.
class Figure {
public:
  explicit Figure(Unit unit) : unit_(unit) {}

  void add_round(const Samples& samples);

  Unit unit() const { return unit_; }
  /// The median of the rounds' medians.
  double median() const;
  double highest() const;
  /// As in `2.1 ms ±3%, p99 3.4`.
  std::string text() const;

private:
  Unit unit_;
  Samples rounds_;
  Samples all_;
};

using Contender = std::function<Samples()>;

/// A round of each contender, then the next round, so that a slow spell of the machine hits all.
std::vector<Figure> take_turns(std::size_t rounds, Unit unit,
                               const std::vector<Contender>& contenders);

/// As in `100,000`.
std::string with_commas(std::size_t count);

double milliseconds_since(Clock::time_point start);
double milliseconds_of(const std::function<void()>& work);
/// How many of `count` things `work` does in a second.
Samples rate_of(std::size_t count, const std::function<void()>& work);

}  // namespace riffle::benchmark
