#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include <boost/mp11/algorithm.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/model/aggregate/memory_account.hpp"
#include "riffle/model/aggregate/sample_stats.hpp"

namespace riffle {

/// From 0 to 1. Kept as two integers, so that a rank which should be whole is.
struct Fraction {
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 1;
};

/// Keeps every value, in 8 bytes, for exact percentiles.
class Ranks {
public:
  static constexpr Input input = Input::sample;

  explicit Ranks(MemoryAccount& memory) : charge_(memory, MemoryUse::percentiles) {}

  void add(const Sample& sample);
  void add_run(const Samples& samples);
  void merge(const Ranks& later);

  /// Linear between the two nearest ranks. A whole value is an integer if any sample is one.
  Figure quantile(Fraction fraction) const;

private:
  template <class Value>
  void append(std::vector<Value>& values, std::span<const Value> more);
  /// Counted from 0.
  Number at_rank(std::size_t rank) const;
  Number at_rank_among_both(std::size_t rank) const;

  // Figures put these in order as far as they need.
  mutable std::vector<double> doubles_;
  /// Those that no double equals.
  mutable std::vector<std::int64_t> wide_integers_;
  /// The ranks whose doubles are in their places, with none higher before them or lower after.
  mutable std::vector<std::size_t> placed_;
  bool has_integers_ = false;
  MemoryCharge charge_;
};

struct PlainValueHash {
  std::size_t operator()(const PlainValue& value) const;
};

/// Adds up an amount for each distinct value.
template <class Amount, Input kind>
class DistinctValues {
public:
  static constexpr Input input = kind;

  explicit DistinctValues(MemoryAccount& memory) : charge_(memory, MemoryUse::distinct_values) {}

  /// Throws `too_large` if there are too many different values.
  void add(const PlainValue& value, Amount amount);
  void merge(const DistinctValues& later) {
    for (const auto& [value, amount] : later.amounts_) add(value, amount);
  }
  /// Values with the same amount are in their own order: booleans, numbers, strings.
  Figure histogram() const;

private:
  boost::unordered_flat_map<PlainValue, Amount, PlainValueHash> amounts_;
  MemoryCharge charge_;
};

using ValueCounts = DistinctValues<std::uint64_t, Input::occurrence>;
using ValueDurations = DistinctValues<Duration, Input::held_value>;

/// The signed change along a line.
class Delta {
public:
  static constexpr Input input = Input::change;

  void add_change(long double change) {
    has_line_ = true;
    changes_.add(change);
  }
  void merge(const Delta& later) {
    has_line_ |= later.has_line_;
    changes_.merge(later.changes_);
  }

  Figure total() const { return has_line_ ? whole_or_real(changes_.value()) : Figure{}; }

private:
  bool has_line_ = false;
  CompensatedSum changes_;
};

/// What a counter rose by, and what was wrong with it.
class Increase {
public:
  static constexpr Input input = Input::rise;

  void add_change(long double rise) { rises_.add_change(rise); }
  void add_resets(std::uint64_t count) { resets_ += count; }
  void add_glitches(std::uint64_t count) { glitches_ += count; }
  void merge(const Increase& later) {
    rises_.merge(later.rises_);
    resets_ += later.resets_;
    glitches_ += later.glitches_;
  }

  Figure total() const { return rises_.total(); }
  Figure resets() const { return WideInteger{resets_}; }
  Figure glitches() const { return WideInteger{glitches_}; }

private:
  Delta rises_;
  std::uint64_t resets_ = 0;
  std::uint64_t glitches_ = 0;
};

/// The area under a line, and the time that it covers.
class Area {
public:
  static constexpr Input input = Input::segment;

  /// A straight piece of the line.
  void add_segment(long double mean, Duration length) {
    covered_ += length;
    area_.add(mean * length.count());
  }
  void merge(const Area& later) {
    covered_ += later.covered_;
    area_.merge(later.area_);
  }

  Figure integral() const { return divided_by(Duration::period::den); }
  Figure covered() const { return in_seconds(covered_); }
  Figure mean() const { return divided_by(covered_.count()); }

private:
  Figure divided_by(std::int64_t divisor) const {
    return covered_ == Duration{0} ? Figure{} : static_cast<double>(area_.value() / divisor);
  }

  Duration covered_{};
  /// In value × milliseconds.
  CompensatedSum area_;
};

/// A partial aggregate: the states that some functions keep of one field's values in one bucket.
/// It gives samples to the states that take them. The others are reached through `state`.
class Partial {
public:
  /// Roughly what one takes, without the values that its states keep.
  static std::size_t bytes_for(const Functions& functions) {
    return sizeof(Partial) + most_states(functions) * sizeof(AnyState);
  }

  /// Lets go of the values that it keeps.
  void clear();
  /// Empties it, and readies it for these functions.
  void reset(const Functions& functions, MemoryAccount& memory);

  void add(const Sample& sample);
  /// At least one.
  void add(const Samples& samples) {
    count_ += samples.size();
    const auto add_to = [&samples]<class State>(State& state) {
      if constexpr (State::input == Input::sample) state.add_run(samples);
    };
    // Unlike `std::visit`, this is compiled in line.
    for (auto& any : states_) {
      boost::mp11::mp_with_index<std::variant_size_v<AnyState>>(
          any.index(), [&](auto index) { add_to(*std::get_if<index>(&any)); });
    }
  }
  /// It must have been readied for the same functions, and have later nodes' values.
  void merge(const Partial& later, MemoryAccount& memory);
  /// In place of their values. No function may need `Detail::values`.
  void add(const SampleStats& stats);
  /// Counts values that are no samples.
  void ignore(std::size_t values) { ignored_ += values; }
  /// The first and the last of some of those that are text.
  void add_texts(const Text& first, const Text& last, MemoryAccount& memory);

  std::uint64_t count() const { return count_; }
  std::uint64_t ignored() const { return ignored_; }
  /// Null if it has a sample, or no text.
  const TextEnds* texts() const { return texts_ && count_ == 0 ? &texts_->ends : nullptr; }
  /// The functions must be those that it was readied for.
  FieldSummary summary(const Functions& functions) const;

  /// Adds an empty state of this type, unless it has one.
  template <class State>
  void keep(MemoryAccount& memory) {
    if (find<State>(states_) != nullptr) return;
    if constexpr (std::constructible_from<State, MemoryAccount&>) {
      states_.emplace_back(std::in_place_type<State>, memory);
    } else {
      states_.emplace_back(std::in_place_type<State>);
    }
  }

  /// One of its functions must have this state.
  template <class State>
  State& state() {
    return *find<State>(states_);
  }
  template <class State>
  const State& state() const {
    return *find<State>(states_);
  }

private:
  using AnyState = std::variant<Minimum, Maximum, FirstSample, LastSample, Sum, Deviation, Ranks,
                                ValueCounts, ValueDurations, Increase, Delta, Area>;

  struct KeptTexts {
    TextEnds ends;
    MemoryCharge charge;
  };

  static std::size_t most_states(const Functions& functions) {
    return std::min(functions.size(), std::variant_size_v<AnyState>);
  }

  template <class State>
  static auto find(auto& states) -> decltype(std::get_if<State>(states.data())) {
    for (auto& state : states) {
      if (auto* found = std::get_if<State>(&state)) return found;
    }
    return nullptr;
  }

  std::uint64_t count_ = 0;
  std::uint64_t ignored_ = 0;
  std::vector<AnyState> states_;
  std::unique_ptr<KeptTexts> texts_;
};

}  // namespace riffle
