#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/model/aggregate/day_summary.hpp"

namespace riffle {

// A plan says which source serves each span of a node's times. Making one takes no I/O.

/// The names of the sources.
namespace source {
/// The stored documents, which can serve any span.
inline constexpr std::string_view rows = "rows";
/// Whole slots of one day's summary.
inline constexpr std::string_view slots = "slots";
/// Any part of one day's packs.
inline constexpr std::string_view packs = "packs";
/// What MongoDB has folded of a time-series collection.
inline constexpr std::string_view totals = "totals";
}  // namespace source

struct Span {
  Window times;
  std::string_view source = source::rows;
  /// Its documents are read although another source serves it, to count the misfits among them.
  bool counts_misfits = false;

  bool reads_documents() const { return source == source::rows || counts_misfits; }

  friend bool operator==(const Span&, const Span&) = default;
};

struct NodePlan {
  NodeWindow range;
  /// In order of time, and without overlaps. The times in none of them have no reports.
  std::vector<Span> spans;
  /// The node's later times did not fit in memory, and have the next plan.
  bool is_continued = false;
};

/// A day's summary, and what one request can do with it.
struct DaySlots {
  DaySummary summary;
  /// From here to the end of the day, the reports have changed since they were summarised.
  std::optional<Instant> stale_from;
  /// The slots that would give the request what their rows would.
  SlotSet usable;
  /// The final slots that stand in the place of their reports.
  SlotSet final;
  /// Its packs have every report that its slots count.
  bool has_packs = false;
  /// The final slots in which no time is selected. They can only be neighbours, so where the range
  /// cuts one, the plan of the range leaves it out, and the plan beside the range takes it whole.
  SlotSet outside;
  bool is_beside_range = false;
};

/// What the summaries have of some times of one node.
struct NodeSlots {
  /// The unknown times may be in any order, and overlap.
  NodeSlots(Window wanted_times, std::vector<Window> unknown_times,
            std::vector<DaySlots> stored_days = {});

  Window wanted;
  /// Times that the summaries may be wrong about, or do not have. They are in order, and apart.
  std::vector<Window> unknown;
  /// In order.
  std::vector<DaySlots> days;
};

/// The final slots of one of the node's days whose reports may be stored again, and would change
/// the answer if they were. Those reports must be counted before `plan_summaries` is called.
SlotSet slots_to_compare(const NodeSlots& node, const DaySlots& day, const Expiry& expiry);

/// Makes the error for a final slot that a request cannot use.
using SlotRefusal = std::function<Error(const DaySummary& summary, std::size_t slot)>;

/// Slots wherever they serve, then packs, and rows for the rest. Throws the refusal where a final
/// slot would have to be read as rows.
std::vector<Span> plan_summaries(const NodeSlots& node, const Expiry& expiry,
                                 const SlotRefusal& refusal);

/// Totals, around one span of rows that covers all that MongoDB could not fold.
std::vector<Span> plan_totals(Window wanted, std::span<const FoldedSpan> folded);

}  // namespace riffle
