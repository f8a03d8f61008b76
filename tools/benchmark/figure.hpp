#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace riffle::benchmark {

/// What one round measured: a single value, or one for each request.
using Samples = std::vector<double>;

struct Unit {
  std::string_view symbol;
  /// More is better.
  bool is_rate = false;
};

inline constexpr Unit in_milliseconds{"ms"};
inline constexpr Unit in_microseconds{"µs"};
inline constexpr Unit in_megabytes{"MB"};
inline constexpr Unit in_bytes{"bytes"};
inline constexpr Unit in_percent{"%"};
inline constexpr Unit rows_per_second{"rows/s", true};

/// One quantity, measured in several rounds.
class Figure {
public:
  explicit Figure(Unit unit) : unit_(unit) {}

  void add_round(const Samples& samples);

  Unit unit() const { return unit_; }
  /// The median of the rounds' medians.
  double median() const;
  double highest() const;
  /// As in `p50 2.1 ms ±3%, p99 3.4`. Empty if nothing was measured.
  std::string text() const;

private:
  Unit unit_;
  Samples medians_;
  Samples all_;
};

/// For what has been measured once.
inline Figure figure_of(double value, Unit unit) {
  Figure figure{unit};
  figure.add_round({value});
  return figure;
}

/// As in `100,000`.
std::string with_commas(std::size_t count);
/// To three significant digits.
std::string rounded(double value);

}  // namespace riffle::benchmark
