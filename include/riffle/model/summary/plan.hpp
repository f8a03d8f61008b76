#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "riffle/model/retention_policy.hpp"
#include "riffle/model/summary/day_summary.hpp"

// Decides which of a node's times are answered by slots, and which must be read as rows.
namespace riffle {

/// A day as it is stored, and what a request can do with it.
struct PlannedDay {
  const DaySummary* summary = nullptr;
  /// From here to the end of the day, the reports have changed since they were summarised.
  std::optional<Instant> stale_from;
  /// The slots that would give the request what their rows would.
  SlotSet usable;
  /// The final slots that stand in the place of their reports.
  SlotSet final;
};

struct Piece {
  Window times;
  /// Null for times that are to be read as rows. Otherwise `times` are whole slots of this day.
  const DaySummary* summary = nullptr;
  /// Whether the documents of these times are read. Among slots, that is only to count the misfits.
  bool is_read = true;
};

/// Pieces that do not overlap, in order of time. The times in none of them have no reports.
///
/// `days` are in order. `unknown` are times that the summaries may be wrong about, or do not have.
/// Throws `history_lost` where a final slot would have to be read as rows.
std::vector<Piece> plan_pieces(Window wanted, std::span<const PlannedDay> days,
                               std::vector<Window> unknown, const Expiry& expiry);

}  // namespace riffle
