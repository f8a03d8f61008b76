#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/model/aggregate/figure.hpp"
#include "riffle/model/aggregate/memory_account.hpp"

namespace riffle {

/// Adds up an amount for each distinct value. `Rule::amount_of` gives that of one input.
template <class Rule>
class DistinctValues {
public:
  static constexpr std::string_view name = Rule::name;
  static constexpr Input input = Rule::input;
  static constexpr std::size_t most_values = 1'000;

  explicit DistinctValues(MemoryAccount& memory) : charge_(memory) {}

  void add(const typename Rule::Added& added) { amount_for(added.value) += Rule::amount_of(added); }

  void merge(const DistinctValues& later) {
    for (const auto& [value, amount] : later.amounts_) amount_for(value) += amount;
  }

  /// Values with the same amount are in their own order: booleans, numbers, strings.
  Figure tally() const {
    Tally<Amount> tally{amounts_.begin(), amounts_.end()};
    std::ranges::sort(tally, [](const auto& a, const auto& b) {
      return a.second == b.second ? a.first < b.first : a.second > b.second;
    });
    return tally;
  }

private:
  using Amount = typename Rule::Amount;

  /// A node of the map, and what the allocator adds.
  static constexpr std::size_t entry_bytes = 128;

  Amount& amount_for(const PlainValue& value) {
    const auto [entry, is_new] = amounts_.try_emplace(value);
    if (is_new) charge_.add(entry_bytes + text_bytes_of(value));
    if (amounts_.size() > most_values) {
      throw Error{Code::too_large,
                  fmt::format("{} takes up to {} distinct values of a field in one group; ask only "
                              "for fields that hold a state or a code, or use a shorter every",
                              name, most_values),
                  "fns"};
    }
    return entry->second;
  }

  std::map<PlainValue, Amount> amounts_;
  MemoryCharge charge_;
};

struct HowOften {
  using Added = Occurrence;
  using Amount = std::uint64_t;
  static constexpr std::string_view name = "counts";
  static constexpr Input input = Input::occurrence;
  static Amount amount_of(const Occurrence& /*occurrence*/) { return 1; }
};

struct HowLong {
  using Added = Spell;
  using Amount = Duration;
  static constexpr std::string_view name = "durations";
  static constexpr Input input = Input::spell;
  static Amount amount_of(const Spell& spell) { return spell.length; }
};

}  // namespace riffle
