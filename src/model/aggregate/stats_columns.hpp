#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "riffle/model/aggregate/samples.hpp"
#include "riffle/model/sequence_coding.hpp"

// A day's stats are stored member by member, since one slot's value is close to the next one's.
namespace riffle {

/// The sequences of each part, in their stored order. `Kind` has a type for each kind of sequence.
template <class Kind>
struct StatsColumns {
  using Integers = typename Kind::Integers;
  using Reals = typename Kind::Reals;
  /// Times are milliseconds since the day's start.
  template <class Values>
  struct Timed {
    Values values;
    Integers times;
  };
  using TimedNumbers = Timed<typename Kind::Numbers>;

  static void totals(auto& self, const auto& visit) {
    visit(self.slots, self.counts, self.ignored, self.lowest.values, self.lowest.times,
          self.highest.values, self.highest.times, self.has_reals, self.sums, self.sum_rests);
  }
  static void details(auto& self, const auto& visit) {
    visit(self.first.values, self.first.times, self.last.values, self.last.times, self.distances,
          self.squares, self.longest_gaps, self.held_areas, self.slope_areas);
  }
  static void counters(auto& self, const auto& visit) {
    visit(self.plateau_counts, self.plateaus.values, self.plateaus.times, self.plateau_marks,
          self.plateau_samples, self.plateau_lengths, self.glitches, self.resets, self.reset_sums,
          self.falls, self.fall_sums, self.is_rough, self.steepest);
  }
  static void texts(auto& self, const auto& visit) {
    visit(self.text_slots, self.text_ends.values, self.text_ends.times);
  }

  // For each slot with values.
  Integers slots;
  Integers counts;
  Integers ignored;
  /// For each slot with a sample. It is all that is stored of a lone one.
  TimedNumbers lowest;

  // For each slot with several.
  TimedNumbers highest;
  Integers has_reals;
  Reals sums;
  /// What the sum has beyond 64 bits.
  Reals sum_rests;
  TimedNumbers first;
  TimedNumbers last;
  // The count of samples times the deviation's mean, and times its squares. Those are decimals if
  // the samples are.
  Reals distances;
  Reals squares;
  Integers longest_gaps;
  Reals held_areas;
  /// What sloping the line adds to the held area.
  Reals slope_areas;
  Integers plateau_counts;
  Integers glitches;
  Integers resets;
  Integers falls;
  Integers is_rough;
  Integers steepest;

  /// For each plateau. The time counts from the end of the slot's plateau before it, or for the
  /// first from the start of the previous slot's first.
  TimedNumbers plateaus;
  Integers plateau_marks;
  Integers plateau_samples;
  /// For each plateau of several samples.
  Integers plateau_lengths;
  // Where there are any resets, or falls.
  Reals reset_sums;
  Reals fall_sums;

  // For each slot with texts, which has two.
  Integers text_slots;
  Timed<typename Kind::Texts> text_ends;
};

}  // namespace riffle
