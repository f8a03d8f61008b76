#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/day_summary.hpp"
#include "riffle/model/aggregate/partition.hpp"

namespace riffle {

/// Tells which slots would give an aggregate what their rows would, and why others would not. The
/// aggregate must outlive it.
class UsableSlots {
public:
  /// Beside the range, a text that follows the samples of a slot is needed too.
  explicit UsableSlots(const Aggregate& aggregate, bool is_beside_range = false);

  // The parts of the stats that it and the figures need, besides the totals.
  bool needs_details() const;
  bool needs_counters() const { return aggregate_.needs(Input::rise); }
  bool needs_texts() const { return aggregate_.needs_texts(); }

  SlotSet in(const DaySummary& summary);

  /// What a node's labels make of a day's slots.
  struct Division {
    /// A label changes within them, in a way that the aggregate goes by.
    SlotSet cut;
    /// The node is not selected in any of their times.
    SlotSet outside;
  };

  Division divide(std::string_view node, const DaySummary& summary);

  /// The `history_lost` for a final slot that is not usable, or that the range cuts.
  Error refusal(const NodeWindow& range, const DaySummary& summary, std::size_t slot,
                const Expiry& expiry);

private:
  /// What in a field's samples keeps their stats from answering.
  enum class Lack : std::uint8_t {
    long_gap,
    steep_step,
    unknown_steps,
    uncounted_resets,
    long_text
  };

  /// The request's field that is at fault, the rest of a sentence that begins with the slot, and
  /// what to change.
  struct Cause {
    std::string_view field;
    std::string text;
    std::string advice;
  };

  bool has_short_gap() const;
  bool lies_in_one_bucket(Window times);
  bool may_lack(const DaySummary& summary, const std::string& field) const;
  std::optional<Lack> lack_of(const SampleStats& stats, Duration slot_length) const;
  std::optional<Lack> lack_for_max_rate(const SampleStats& stats) const;

  std::optional<Cause> cause_in_request() const;
  std::optional<Cause> cause_in_labels(std::string_view node, Window slot);
  std::optional<Cause> cause_in_times(Window range, Window slot);
  std::optional<Cause> cause_in_values(const DaySummary& summary, std::size_t slot) const;

  const Aggregate& aggregate_;
  bool is_beside_range_;
  /// The one that a slot was last looked for in.
  Window bucket_;
  Partition partition_{aggregate_};
  CountedTimes counted_{{}, aggregate_.during};
};

}  // namespace riffle
