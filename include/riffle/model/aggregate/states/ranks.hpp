#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/figure.hpp"
#include "riffle/model/aggregate/memory_account.hpp"

namespace riffle {

/// From 0 to 1. Kept as two integers, so that a rank which should be whole is.
struct Fraction {
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 1;
};

/// Keeps every value, in 8 bytes, for exact percentiles.
class Ranks {
public:
  static constexpr std::string_view name = "ranks";
  static constexpr Input input = Input::sample;

  explicit Ranks(MemoryAccount& memory) : charge_(memory) {}

  void add(const Sample& sample);
  void merge(const Ranks& later);

  /// Linear between the two nearest ranks.
  Figure quantile(Fraction fraction) const;

private:
  template <class Value>
  void append(std::vector<Value>& values, Value value);
  void sort() const;
  /// Counted from 0. The values must be sorted.
  Number at_rank(std::size_t rank) const;

  // Apart, since a double cannot hold every integer. The first figure sorts them.
  mutable std::vector<double> reals_;
  mutable std::vector<std::int64_t> integers_;
  mutable bool is_sorted_ = true;
  MemoryCharge charge_;
};

}  // namespace riffle
