#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "riffle/model/number.hpp"

namespace riffle {

/// Many numbers, as arrays over which loops vectorise. Each is its nearest double and a rest, which
/// is what an integer has beyond that double.
struct Numbers {
  using Rest = std::int16_t;
  /// The rest of a number that is no integer.
  static constexpr Rest real_mark = std::numeric_limits<Rest>::min();

  static long double exact(double nearest, Rest rest) {
    return rest == real_mark || rest == 0 ? nearest : static_cast<long double>(nearest) + rest;
  }
  static Number number(double nearest, Rest rest) {
    return {exact(nearest, rest), rest != real_mark};
  }

  std::size_t size() const { return nearest.size(); }
  Number operator[](std::size_t i) const { return number(nearest[i], rests[i]); }

  void push_back(double real) {
    nearest.push_back(real);
    rests.push_back(real_mark);
  }
  void push_back(std::int64_t integer) {
    const auto real = static_cast<double>(integer);
    nearest.push_back(real);
    rests.push_back(0);
    if (std::abs(real) >= 0x1p53) [[unlikely]] {
      rests.back() = static_cast<Rest>(integer - WideInteger(real));
      has_rests |= rests.back() != 0;
    }
  }
  void push_back(Number number) {
    if (number.is_integer()) {
      push_back(number.integer());
    } else {
      push_back(static_cast<double>(number.value()));
    }
  }

  /// It keeps its storage.
  void clear() {
    nearest.clear();
    rests.clear();
    has_rests = false;
  }

  std::vector<double> nearest;
  std::vector<Rest> rests;
  /// If false, the doubles are exact.
  bool has_rests = false;
};

}  // namespace riffle
