#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "riffle/model/aggregate/accumulator.hpp"

namespace riffle {

/// Adds integers exactly, and doubles by Neumaier's compensated summation.
class Sum {
public:
  static constexpr std::string_view name = "sum";

  void add(const Sample& sample) {
    ++count_;
    if (sample.value.is_integer()) {
      integers_ += sample.value.integer();
    } else {
      has_reals_ = true;
      add_real(sample.value.value());
    }
  }

  void add_totals(const Totals& totals) {
    add({totals.sum});
    count_ += totals.count - 1;
  }

  void merge(const Sum& later) {
    count_ += later.count_;
    integers_ += later.integers_;
    has_reals_ |= later.has_reals_;
    add_real(later.reals_);
    compensation_ += later.compensation_;
  }

  static void serialize(auto& self, auto& archive) {
    archive(self.count_, self.integers_, self.has_reals_, self.reals_, self.compensation_);
  }

  Figure total() const {
    if (count_ == 0) return {};
    return has_reals_ ? Figure{static_cast<double>(sum())} : integers_;
  }

  Figure mean() const {
    if (count_ == 0) return {};
    return static_cast<double>(sum() / static_cast<long double>(count_));
  }

private:
  void add_real(long double value) {
    const auto sum = reals_ + value;
    compensation_ +=
        std::abs(reals_) >= std::abs(value) ? (reals_ - sum) + value : (value - sum) + reals_;
    reals_ = sum;
  }

  long double sum() const { return static_cast<long double>(integers_) + reals_ + compensation_; }

  std::uint64_t count_ = 0;
  bool has_reals_ = false;
  WideInteger integers_ = 0;
  long double reals_ = 0;
  /// What the additions to `reals_` have rounded away.
  long double compensation_ = 0;
};

}  // namespace riffle
