#pragma once

#include <cmath>

namespace riffle {

/// Adds reals by Neumaier's compensated summation.
class CompensatedSum {
public:
  void add(long double value) {
    const auto sum = sum_ + value;
    compensation_ +=
        std::abs(sum_) >= std::abs(value) ? (sum_ - sum) + value : (value - sum) + sum_;
    sum_ = sum;
  }

  void merge(const CompensatedSum& other) {
    add(other.sum_);
    compensation_ += other.compensation_;
  }

  static void serialize(auto& self, auto& archive) { archive(self.sum_, self.compensation_); }

  long double value() const { return sum_ + compensation_; }

private:
  long double sum_ = 0;
  /// What the additions to `sum_` have rounded away.
  long double compensation_ = 0;
};

}  // namespace riffle
