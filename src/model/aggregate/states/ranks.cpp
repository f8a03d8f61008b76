#include "riffle/model/aggregate/states/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace riffle {

template <class Value>
void Ranks::append(std::vector<Value>& values, Value value) {
  if (const auto size = values.size(); size == values.capacity()) {
    // The old and the new storage are both held while the values move.
    const auto capacity = std::max<std::size_t>(2 * size, 4);
    charge_.add(capacity * sizeof(Value));
    values.reserve(capacity);
    charge_.release(size * sizeof(Value));
  }
  values.push_back(value);
  is_sorted_ = false;
}

void Ranks::add(const Sample& sample) {
  if (sample.value.is_integer()) {
    append(integers_, sample.value.integer());
  } else {
    append(reals_, static_cast<double>(sample.value.value()));
  }
}

void Ranks::merge(const Ranks& later) {
  for (const auto real : later.reals_) append(reals_, real);
  for (const auto integer : later.integers_) append(integers_, integer);
}

Figure Ranks::quantile(Fraction fraction) const {
  const auto count = reals_.size() + integers_.size();
  if (count == 0) return {};
  sort();
  const auto scaled_rank = WideInteger{count - 1} * fraction.numerator;
  const auto rank = static_cast<std::size_t>(scaled_rank / fraction.denominator);
  const auto beyond = static_cast<long double>(scaled_rank % fraction.denominator);
  const auto lower = at_rank(rank);
  const auto upper = beyond == 0 ? lower : at_rank(rank + 1);
  if (lower == upper) return to_figure(lower);
  return static_cast<double>(
      std::lerp(lower.value(), upper.value(), beyond / fraction.denominator));
}

void Ranks::sort() const {
  if (std::exchange(is_sorted_, true)) return;
  boost::sort::pdqsort(reals_.begin(), reals_.end());
  boost::sort::pdqsort(integers_.begin(), integers_.end());
}

Number Ranks::at_rank(std::size_t rank) const {
  const auto rank_of_real = [this](std::size_t index) {
    const auto is_less = [&](std::int64_t integer) {
      return Number{integer} < Number{reals_[index]};
    };
    return index + (std::ranges::partition_point(integers_, is_less) - integers_.begin());
  };
  const auto indexes = std::views::iota(std::size_t{0}, reals_.size());
  const auto is_before = [&](std::size_t index) { return rank_of_real(index) < rank; };
  const auto reals_before =
      static_cast<std::size_t>(std::ranges::partition_point(indexes, is_before) - indexes.begin());
  const bool is_real = reals_before < reals_.size() && rank_of_real(reals_before) == rank;
  return is_real ? Number{reals_[reals_before]} : Number{integers_[rank - reals_before]};
}

}  // namespace riffle
