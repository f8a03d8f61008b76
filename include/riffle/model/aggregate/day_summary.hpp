#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/range/irange.hpp>

#include "riffle/model/aggregate/encoded_stats.hpp"
#include "riffle/model/retention_policy.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

/// Some of a day's slots, by their numbers.
using SlotSet = std::bitset<day_length / SummarySettings::shortest_slot>;

/// One node's figures for each slot of one UTC day.
struct DaySummary {
  DaySummary(Instant start, Duration slot_length)
      : day(start), every(slot_length), rows(day_length / every) {}

  Window times() const { return {day, day + day_length}; }
  Window times_of(std::size_t slot) const;
  /// The time must lie in the day.
  std::size_t slot_at(Instant time) const { return (time - day) / every; }
  /// The numbers of all its slots.
  auto slots() const { return boost::irange(rows.size()); }
  auto slots_overlapping(Window other) const {
    const auto common = times().within(other);
    if (common.empty()) return boost::irange(std::size_t{0});
    return boost::irange(slot_at(common.from), slot_at(common.to - Duration{1}) + 1);
  }
  SlotSet slots_with_rows() const;
  bool has_rows() const { return slots_with_rows().any(); }
  /// Of the paths and their stats.
  std::size_t bytes() const;
  /// Without any slot if the day lacks the path.
  const EncodedStats& stats_of(std::string_view path) const;
  /// The summary must outlive it.
  StatsReader reader_of(std::string_view path) const { return {stats_of(path), day}; }

  /// Empties the slots that lie wholly within the times, and returns how many of them had rows.
  std::size_t erase(Window erased);
  /// Takes some slots from another summary of the same day and slot length. Afterwards no stats are
  /// of format 2.
  void replace(const SlotSet& slots, const DaySummary& by);

  Instant day;
  Duration every;
  /// How many each slot has.
  std::vector<std::uint64_t> rows;
  /// By path. A day whose reports are few, and in a pack, has none.
  std::map<std::string, EncodedStats, std::less<>> stats;
};

/// Where a final slot's reports are stored again, they take its place if they are at least as many
/// as it has counted.
constexpr bool reports_replace_slot(std::uint64_t stored, std::uint64_t counted) {
  return stored >= counted;
}

}  // namespace riffle
