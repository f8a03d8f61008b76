#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/function.hpp"

namespace riffle {

/// A partial aggregate: what some functions need to know of one field's values over a span of time.
class Partial {
public:
  Partial(const Functions& functions, MemoryAccount& memory);

  /// Takes any kind of input, and counts the samples.
  template <class Added>
  void add(const Added& input) {
    if constexpr (std::same_as<Added, Sample>) ++count_;
    for (const auto& accumulator : accumulators_) accumulator->add(input);
  }

  /// In place of the run's values. Each of its functions must follow from runs. The line between
  /// the samples comes from a Line.
  void add(const Run& run);

  /// Each of its functions must follow from totals.
  void add_totals(const Totals& totals);

  /// Counts a value that is no finite number.
  void ignore() { ++ignored_; }

  /// Takes in the span that follows this one. It must have been made for these functions, or more.
  void merge(const Partial& later);

  void clear();

  std::uint64_t count() const { return count_; }
  std::uint64_t ignored() const { return ignored_; }

  /// For one of the functions that it was made for.
  Figure figure(const Function& function) const;

private:
  Accumulator* find(std::string_view state_name) const;
  const Accumulator& at(std::string_view state_name) const;

  std::uint64_t count_ = 0;
  std::uint64_t ignored_ = 0;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

}  // namespace riffle
