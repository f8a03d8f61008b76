#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "riffle/model/aggregate/counter.hpp"
#include "riffle/model/aggregate/sample_states.hpp"

namespace riffle {

/// The first and the last of some texts.
struct TextEnds {
  /// Summaries keep one more byte of a longer text, which shows that it is cut short.
  static constexpr std::size_t most_stored_bytes = 256;

  static bool is_whole(const Text& stored) { return stored.value.size() <= most_stored_bytes; }

  Text first;
  Text last;
};

/// Stands in for the values that one field has in a span of time, such as a slot of a summary, in
/// every figure that needs no more than `Detail::stats`.
class SampleStats {
public:
  SampleStats() = default;
  /// These give only the figures of `Detail::totals`.
  explicit SampleStats(const Totals& totals);

  std::uint64_t count() const { return count_; }
  std::uint64_t ignored() const { return ignored_; }
  bool empty() const { return count_ == 0 && ignored_ == 0; }

  // These need a sample.
  const Sample& first() const { return state<FirstSample>().sample(); }
  const Sample& last() const { return state<LastSample>().sample(); }
  const InnerLine& line() const { return line_; }
  const CounterStats& counter() const;
  template <class State>
  const State& state() const {
    return std::get<State>(states_);
  }

  /// Beside samples, both are the last text, and absent unless that follows them all.
  const std::optional<TextEnds>& texts() const { return texts_; }

private:
  friend class StatsBuilder;
  friend class StatsReader;

  /// In page order, and at least one.
  void add(const Samples& samples);
  /// Forgets all, but keeps its storage.
  void clear();
  /// It must have no sample yet.
  void set_only(const Sample& sample);
  CounterStats rough_counter() const;

  std::uint64_t count_ = 0;
  std::uint64_t ignored_ = 0;
  std::tuple<FirstSample, LastSample, Minimum, Maximum, Sum, Deviation> states_;
  InnerLine line_;
  /// Without plateaus until it is asked for, where it follows from the other members.
  mutable CounterStats counter_;
  /// What format 2 has in place of `counter_`: the increase, with every fall taken for a reset.
  long double plain_rise_ = 0;
  std::optional<TextEnds> texts_;
  /// False if they were not fetched.
  bool has_details_ = true;
};

/// Makes the stats of one field, slot after slot. Values come in page order.
class StatsBuilder {
public:
  /// Adds those of the column's values that lie in these times.
  void add(const Column& column, Window times = {});

  bool empty() const { return stats_.empty(); }
  /// It is then empty.
  SampleStats take();

private:
  SampleStats stats_;
  CounterStatsBuilder counter_;
};

}  // namespace riffle
