#include "riffle/model/aggregate/fold.hpp"

#include <cmath>

namespace riffle {
namespace {

Figure to_figure(Number number) {
  if (number.is_integer()) return WideInteger{number.integer()};
  return static_cast<double>(number.value());
}

}  // namespace

void Fold::add(Number number, Instant time) {
  if (!std::isfinite(number.value())) {
    ignore();
    return;
  }
  const bool is_first = count_++ == 0;
  if (is_first) first_ = number;
  if (is_first || number < min_) {
    min_ = number;
    min_time_ = time;
  }
  if (is_first || number > max_) {
    max_ = number;
    max_time_ = time;
  }
  last_ = number;
  add_to_sum(number);
  if (with_deviation_) add_to_deviation(number.value() - first_.value());
}

// Neumaier's summation: what each addition rounds away is gathered apart.
void Fold::add_to_sum(Number number) {
  if (number.is_integer()) {
    integer_sum_ += number.integer();
    return;
  }
  only_integers_ = false;
  const auto value = number.value();
  const auto sum = real_sum_ + value;
  lost_from_sum_ += std::abs(real_sum_) >= std::abs(value) ? (real_sum_ - sum) + value
                                                           : (value - sum) + real_sum_;
  real_sum_ = sum;
}

// Welford's method.
void Fold::add_to_deviation(long double value) {
  const auto distance = value - mean_;
  mean_ += distance / static_cast<long double>(count_);
  squares_ += distance * (value - mean_);
}

long double Fold::sum() const {
  return static_cast<long double>(integer_sum_) + real_sum_ + lost_from_sum_;
}

Figure Fold::figure(Function function) const {
  if (count_ == 0) return {};
  const auto count = static_cast<long double>(count_);
  switch (function) {
    case Function::min: return to_figure(min_);
    case Function::max: return to_figure(max_);
    case Function::first: return to_figure(first_);
    case Function::last: return to_figure(last_);
    case Function::min_time: return min_time_;
    case Function::max_time: return max_time_;
    case Function::avg: return static_cast<double>(sum() / count);
    case Function::sum: return only_integers_ ? Figure{integer_sum_} : static_cast<double>(sum());
    case Function::stddev:
      return count_ == 1 ? Figure{} : static_cast<double>(std::sqrt(squares_ / (count - 1)));
  }
  return {};
}

}  // namespace riffle
