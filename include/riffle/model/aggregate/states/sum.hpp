#pragma once

#include <cstdint>
#include <string_view>

#include "riffle/model/aggregate/figure.hpp"
#include "riffle/model/aggregate/states/compensated_sum.hpp"

namespace riffle {

/// Adds integers exactly, and doubles with compensation.
class Sum {
public:
  static constexpr std::string_view name = "sum";
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    ++count_;
    if (sample.value.is_integer()) {
      integers_ += sample.value.integer();
    } else {
      has_reals_ = true;
      reals_.add(sample.value.value());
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
    reals_.merge(later.reals_);
  }

  static void serialize(auto& self, auto& archive) {
    archive(self.count_, self.integers_, self.has_reals_);
    CompensatedSum::serialize(self.reals_, archive);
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
  long double sum() const { return static_cast<long double>(integers_) + reals_.value(); }

  std::uint64_t count_ = 0;
  bool has_reals_ = false;
  WideInteger integers_ = 0;
  CompensatedSum reals_;
};

}  // namespace riffle
