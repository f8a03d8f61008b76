#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "riffle/model/aggregate/inputs.hpp"

namespace riffle {

/// Distinct values, each with an amount, the largest amount first.
template <class Amount>
using Tally = std::vector<std::pair<PlainValue, Amount>>;

/// One result of an aggregate: null, a number, a time, or how often or how long each value came.
using Figure = std::variant<std::monostate, WideInteger, double, Instant, Tally<std::uint64_t>,
                            Tally<Duration>>;

inline Figure to_figure(Number number) {
  if (number.is_integer()) return WideInteger{number.integer()};
  return static_cast<double>(number.value());
}

/// An integer if it is whole, and so small that no digit of it has been rounded.
inline Figure whole_or_real(long double value) {
  if (std::abs(value) < 0x1p64L && value == std::trunc(value)) {
    return static_cast<WideInteger>(value);
  }
  return static_cast<double>(value);
}

inline Figure in_seconds(Duration duration) {
  return whole_or_real(std::chrono::duration<long double>{duration}.count());
}

}  // namespace riffle
