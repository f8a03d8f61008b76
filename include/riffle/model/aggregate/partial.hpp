#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/function.hpp"

namespace riffle {

/// A partial aggregate: what some functions need to know of one field's values over a span of time.
class Partial {
public:
  explicit Partial(const Functions& functions);

  /// Reads what `serialize` wrote for these functions, or for more. Throws `internal` otherwise.
  static Partial deserialize(std::string_view bytes, const Functions& functions);
  std::string serialize() const;

  /// A value that is not finite is ignored.
  void add(const Sample& sample) {
    if (!std::isfinite(sample.value.value())) {
      ignore();
      return;
    }
    ++count_;
    for (const auto& accumulator : accumulators_) accumulator->add(sample);
  }

  /// Each of its functions must follow from totals.
  void add_totals(const Totals& totals);

  /// Counts a value that is no number.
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
