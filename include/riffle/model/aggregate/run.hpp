#pragma once

#include <cstdint>
#include <tuple>

#include "riffle/model/aggregate/archive.hpp"
#include "riffle/model/aggregate/states/chosen_sample.hpp"
#include "riffle/model/aggregate/states/deviation.hpp"
#include "riffle/model/aggregate/states/sum.hpp"

namespace riffle {

/// The line from the first sample of a run to its last, with every gap joined.
struct InnerLine {
  Duration longest_gap{};
  long double rise = 0;
  // In value × milliseconds.
  long double held_area = 0;
  long double sloped_area = 0;
};

/// What a summary keeps of the values that one node's field has in one slot. It stands in for them
/// in every figure whose state has a fixed size.
class Run {
public:
  /// In page order.
  void add(const Sample& sample);
  /// Counts a value that is no finite number.
  void ignore() { ++ignored_; }

  std::uint64_t count() const { return count_; }
  std::uint64_t ignored() const { return ignored_; }
  bool empty() const { return count_ == 0 && ignored_ == 0; }

  // For a run with samples.
  const Sample& first() const { return state<ChosenSample<Earliest>>().sample(); }
  const Sample& last() const { return state<ChosenSample<Latest>>().sample(); }
  const InnerLine& line() const { return line_; }

  template <class State>
  const State& state() const {
    return std::get<State>(states_);
  }

  // It is stored in two parts, so that the commonest figures fetch and decode only a third of it.
  // The totals are the counts, the lowest and highest samples, and the sum. The rest are details.

  static bool is_among_totals(std::string_view state_name) {
    return state_name == ChosenSample<Lowest>::name || state_name == ChosenSample<Highest>::name ||
           state_name == Sum::name;
  }

  void save(ArchiveWriter& totals, ArchiveWriter& details) const;

  /// In place of what it holds. If `details` is at its end, only the totals may be used.
  void load(ArchiveReader& totals, ArchiveReader& details);

private:
  template <class... States>
  static void serialize_states(auto& self, auto& archive);
  static void serialize_totals(auto& self, auto& archive);
  static void serialize_details(auto& self, auto& archive);

  std::uint64_t count_ = 0;
  std::uint64_t ignored_ = 0;
  std::tuple<ChosenSample<Earliest>, ChosenSample<Latest>, ChosenSample<Lowest>,
             ChosenSample<Highest>, Sum, Deviation>
      states_;
  InnerLine line_;
};

}  // namespace riffle
