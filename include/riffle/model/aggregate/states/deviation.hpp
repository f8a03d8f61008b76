#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "riffle/model/aggregate/figure.hpp"

namespace riffle {

/// The sample standard deviation, added by Welford's method and merged by Chan's. Values are
/// measured from the first one, so that large values which lie close together lose no digits.
class Deviation {
public:
  static constexpr std::string_view name = "deviation";
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    if (count_++ == 0) origin_ = sample.value.value();
    const auto value = sample.value.value() - origin_;
    const auto distance = value - mean_;
    mean_ += distance / static_cast<long double>(count_);
    squares_ += distance * (value - mean_);
  }

  void merge(const Deviation& later) {
    if (later.count_ == 0) return;
    if (count_ == 0) origin_ = later.origin_;
    const auto distance = (later.origin_ - origin_) + (later.mean_ - mean_);
    const auto weight = static_cast<long double>(later.count_) / (count_ + later.count_);
    squares_ += later.squares_ + distance * distance * weight * count_;
    mean_ += distance * weight;
    count_ += later.count_;
  }

  static void serialize(auto& self, auto& archive) {
    archive(self.count_, self.origin_, self.mean_, self.squares_);
  }

  Figure of_sample() const {
    if (count_ < 2) return {};
    return static_cast<double>(std::sqrt(squares_ / static_cast<long double>(count_ - 1)));
  }

private:
  std::uint64_t count_ = 0;
  long double origin_ = 0;
  long double mean_ = 0;
  /// The sum of the squared distances from the mean.
  long double squares_ = 0;
};

}  // namespace riffle
