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

#include "riffle/model/aggregate/run.hpp"
#include "riffle/model/retention_policy.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

/// The runs of one path in a day, for each slot in which it has values.
struct Runs {
  /// Each slot's number, and then the totals of its run.
  std::string totals;
  /// Empty if they have not been fetched.
  std::string details;
};

/// Some of a day's slots, by their numbers.
using SlotSet = std::bitset<day_length / SummarySettings::shortest_slot>;

/// One node's figures for each slot of one UTC day.
struct DaySummary {
  DaySummary(Instant start, Duration slot_length)
      : day(start), every(slot_length), rows(day_length / every) {}

  Window times() const { return {day, day + day_length}; }
  Window times_of(std::size_t slot) const;
  /// The time must lie in the day, or be its end.
  std::size_t slot_at(Instant time) const { return (time - day) / every; }
  /// The numbers of the slots that make up these times.
  auto slots_in(Window whole) const {
    return boost::irange(slot_at(whole.from), slot_at(whole.to));
  }

  SlotSet slots_with_rows() const;
  bool has_rows() const { return slots_with_rows().any(); }
  /// Of the paths and their runs.
  std::size_t bytes() const;

  /// Empties the slots that lie wholly within the times, and returns how many of them had rows.
  std::size_t erase(Window erased);
  /// Takes some slots from another summary of the same day and slot length.
  void replace(const SlotSet& slots, const DaySummary& by);

  Instant day;
  Duration every;
  /// How many each slot has.
  std::vector<std::uint64_t> rows;
  /// By path.
  std::map<std::string, Runs, std::less<>> runs;
};

/// Adds the run of a later slot to those of a path.
void append_run(Runs& runs, Instant day, std::size_t slot, const Run& run);

/// Reads the runs of one path, in order of time. The summary must outlive it.
class RunReader {
public:
  RunReader(const DaySummary& summary, std::string_view path);

  /// Null if the slot has no value of the path. No earlier slot can be asked for afterwards.
  const Run* at(std::size_t slot);

private:
  RunReader(const Runs& runs, Instant day)
      : totals_(runs.totals, day), details_(runs.details, day) {}

  ArchiveReader totals_;
  ArchiveReader details_;
  /// The slot of `run_`.
  std::optional<std::uint64_t> slot_;
  Run run_;
};

}  // namespace riffle
