#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/plan.hpp"
#include "riffle/model/own_writes.hpp"
#include "riffle/store/aggregate/block_builder.hpp"
#include "riffle/store/read/coverage.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Which summaries a request may go by.
struct SlotUse {
  SummaryTrust trust;
  /// The days that can have final slots.
  Window final_times = Window::none();
  /// Only reports that are still stored count, so those of a final slot are read as rows.
  bool wants_stored_reports = false;
  /// They are read for neighbours.
  bool is_beside_range = false;
};

/// What the sources of one aggregate have in common. It must outlive them.
struct SourceContext {
  Link& link;
  const Collection& collection;
  const Aggregate& aggregate;
  /// Absent if no summary is to be used.
  std::optional<SlotUse> slots;
  Coverage coverage;
  /// Whether blocks are to have them.
  bool needs_occurrences = aggregate.needs(Input::occurrence) || aggregate.needs(Input::held_value);
};

/// Something that can serve spans of a node's times more cheaply than their rows can.
class SampleSource {
public:
  virtual ~SampleSource() = default;

  /// Whether spans with this `source` are its own.
  virtual bool serves(std::string_view source) const = 0;
  /// How many plans it would take at once now.
  virtual std::size_t most_plans() const = 0;
  /// Fetches what it has for these plans, in place of what it had, and takes over the spans of rows
  /// that it can serve. To stay within memory it may drop plans from the end, and end the last
  /// one's range early, but must leave something.
  virtual void plan(std::vector<NodePlan>& plans) = 0;
  /// Yields one of its spans in the plan with this number.
  virtual void read(std::size_t plan, const Span& span, SampleSink& sink) = 0;
};

// Each of these returns null if it can serve nothing of the aggregate.

/// Slots and packs. Its `plan` throws `history_lost` where a final slot cannot be used.
std::unique_ptr<SampleSource> make_summary_source(SourceContext& context);
/// What MongoDB folds by itself, where that is faster than fetching the rows.
std::unique_ptr<SampleSource> make_totals_source(SourceContext& context);

/// A builder for the context's aggregate, which counts its rows as read.
inline BlockBuilder blocks_for(SourceContext& context, SampleSink& sink) {
  return {context.aggregate, context.collection.layout->shape(), context.needs_occurrences, sink,
          context.coverage.rows_read};
}

/// Gives a sink what many nodes have, each span from the source that the plan names. Both the
/// sources' fetches and the rows of many nodes share commands.
class PlanReader {
public:
  /// Takes the number of a range.
  using RangeVisit = std::function<void(std::size_t)>;

  explicit PlanReader(SourceContext& context);

  bool has_only_rows() const { return sources_.empty(); }

  /// Plans as many of the ranges as the sources take at once, and removes from the ranges what it
  /// has planned. What no source takes is left to rows.
  std::vector<NodePlan> plan_next(std::span<NodeWindow>& ranges);

  /// The ranges are of different nodes. `begin` is called before the sink gets anything of a range,
  /// and `end` afterwards.
  void read(std::vector<NodeWindow> ranges, SampleSink& sink, const RangeVisit& begin,
            const RangeVisit& end);

private:
  SourceContext& context_;
  /// In the order in which they are asked.
  std::vector<std::unique_ptr<SampleSource>> sources_;
};

}  // namespace riffle::store
