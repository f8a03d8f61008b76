#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "riffle/base/time.hpp"
#include "riffle/model/names.hpp"
#include "riffle/model/number.hpp"

namespace riffle {

enum class Function : std::uint8_t { min, max, avg, sum, first, last, stddev, min_time, max_time };

inline constexpr Names<Function, 9> function_names{
    {"min", "max", "avg", "sum", "first", "last", "stddev", "min_time", "max_time"}};

/// Wide enough for any sum of 64-bit integers.
__extension__ using WideInteger = __int128;

/// One result of an aggregate: null, a number or a time.
using Figure = std::variant<std::monostate, WideInteger, double, Instant>;

/// The figures of one field, folded from values that come in order of time.
class Fold {
public:
  /// The deviation costs a division for each value, so it is kept only when asked for.
  explicit Fold(bool with_deviation) : with_deviation_(with_deviation) {}

  /// A value that is not finite is ignored.
  void add(Number number, Instant time);
  void ignore() { ++ignored_; }

  std::size_t count() const { return count_; }
  std::size_t ignored() const { return ignored_; }
  Figure figure(Function function) const;

private:
  void add_to_sum(Number number);
  void add_to_deviation(long double value);
  long double sum() const;

  bool with_deviation_;
  bool only_integers_ = true;
  std::size_t count_ = 0;
  std::size_t ignored_ = 0;
  Number min_, max_, first_, last_;
  Instant min_time_, max_time_;
  WideInteger integer_sum_ = 0;
  long double real_sum_ = 0;
  long double lost_from_sum_ = 0;
  long double mean_ = 0;
  long double squares_ = 0;
};

}  // namespace riffle
