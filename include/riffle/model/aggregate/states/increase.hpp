#pragma once

#include <string_view>

#include "riffle/model/aggregate/figure.hpp"
#include "riffle/model/aggregate/states/compensated_sum.hpp"

namespace riffle {

/// What a counter rose by.
class Increase {
public:
  static constexpr std::string_view name = "increase";
  static constexpr Input input = Input::rise;

  void add(const Rise& rise) {
    has_line_ = true;
    rises_.add(rise.amount);
  }

  void merge(const Increase& later) {
    has_line_ |= later.has_line_;
    rises_.merge(later.rises_);
  }

  Figure total() const { return has_line_ ? whole_or_real(rises_.value()) : Figure{}; }

private:
  bool has_line_ = false;
  CompensatedSum rises_;
};

}  // namespace riffle
