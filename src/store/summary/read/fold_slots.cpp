#include "riffle/store/summary/read/fold_slots.hpp"

#include <algorithm>

#include "riffle/store/read/fold_rows.hpp"
#include "riffle/store/summary/read/slot_neighbours.hpp"
#include "riffle/store/summary/read/summary_nodes.hpp"

namespace riffle::store {
namespace {

bool needs_details(const Aggregate& aggregate) {
  return !std::ranges::all_of(aggregate.functions, Run::is_among_totals, &Function::state_name);
}

class SlotFold final : public SlotVisitor {
public:
  SlotFold(Link& link, const Collection& collection, const Aggregate& aggregate,
           const SummaryUse& use, const GroupVisit& visit)
      : link_(link),
        collection_(collection),
        aggregate_(aggregate),
        visit_(visit),
        walk_(link, collection, use, aggregate.fields, needs_details(aggregate)),
        walk_beside_(link, collection, use, aggregate.fields, needs_details(aggregate)),
        rows_(collection, aggregate),
        memory_(aggregate_memory(link)),
        pool_(aggregate, memory_) {
    while (aggregate.needs_line() && lines_.size() < aggregate.fields.size()) {
      lines_.emplace_back(aggregate, lines_.size(), pool_, memory_);
    }
  }

  Coverage fold() {
    auto selection = aggregate_.selection;
    // Pooled rows of one instant are to come in page order.
    if (aggregate_.combine) selection.sort_nodes();
    auto nodes = nodes_with_summaries(link_, collection_, walk_.use(), selection);
    is_pooled_ =
        aggregate_.combine && (selection.prefix || nodes.selection().named_nodes().size() != 1);
    std::size_t neighbouring_rows = 0;
    while (const auto* batch = nodes.next_group(Neighbours::most_nodes(aggregate_))) {
      nodes_ = batch->nodes;
      for (auto* neighbours : {&earlier_.emplace(aggregate_, nodes_, Side::before, memory_),
                               &later_.emplace(aggregate_, nodes_, Side::after, memory_)}) {
        neighbouring_rows +=
            find_neighbours(link_, collection_, aggregate_, walk_beside_, *neighbours);
      }
      walk_.walk(batch->spans, *this);
    }
    if (is_pooled_) pool_.pour(sink_for(""));
    auto coverage = walk_.coverage();
    coverage.rows_read += walk_beside_.coverage().rows_read + neighbouring_rows;
    return coverage;
  }

  SlotSet usable_slots(const DaySummary& summary) override {
    SlotSet usable;
    if (!aggregate_.follows_from_runs()) return usable;
    for (const auto slot : summary.slots_in(summary.times())) {
      const auto times = summary.times_of(slot);
      if (aggregate_.buckets && !bucket_.contains(times.from)) {
        bucket_ = aggregate_.buckets->containing(times.from);
      }
      usable[slot] = bucket_.covers(times) && times.to <= aggregate_.line.now;
    }
    if (lines_.empty() || aggregate_.line.max_gap >= summary.every) return usable;
    for (const auto& field : aggregate_.fields) {
      RunReader reader{summary, field};
      for (const auto slot : summary.slots_in(summary.times())) {
        const auto* run = reader.at(slot);
        if (run != nullptr && run->line().longest_gap > aggregate_.line.max_gap) usable.reset(slot);
      }
    }
    return usable;
  }

  void begin_node(std::size_t range) override {
    node_ = nodes_[range];
    earlier_->add_to(lines_, range);
  }

  void take_slots(const DaySummary& summary, Window times) override {
    readers_.clear();
    for (const auto& field : aggregate_.fields) readers_.emplace_back(summary, field);
    for (const auto slot : summary.slots_in(times)) {
      if (summary.rows[slot] == 0) continue;
      const auto partials = add_rows(summary.times_of(slot).from, summary.rows[slot]);
      for (std::size_t field = 0; field < readers_.size(); ++field) {
        const auto* run = readers_[field].at(slot);
        if (run == nullptr) continue;
        partials[field].add(*run);
        if (!lines_.empty()) lines_[field].add(*run);
      }
    }
  }

  void take_row(const Row& row) override { rows_.add(row, add_rows(row.location.time, 1), lines_); }

  void end_node(std::size_t range) override {
    later_->add_to(lines_, range);
    for (auto& line : lines_) line.finish();
    if (is_pooled_) return;
    // A node that only a prefix selects is left out if it has nothing.
    const bool may_be_left_out = aggregate_.selection.prefix && !aggregate_.combine;
    if (grouper_) {
      grouper_->finish();
      grouper_.reset();
    } else if (!may_be_left_out || !pool_.empty()) {
      pool_.pour(sink_for(node_));
    }
  }

private:
  using Side = Neighbours::Side;

  /// A bucket is handed on as soon as nothing more can come to it.
  std::span<Partial> add_rows(Instant time, std::size_t rows) {
    if (is_pooled_ || !lines_.empty()) return pool_.add_rows(time, rows);
    if (!grouper_) grouper_.emplace(aggregate_, memory_, sink_for(node_));
    return grouper_->add_rows(time, rows);
  }

  GroupSink sink_for(std::string_view node) const {
    const bool is_named = !aggregate_.combine && !node.empty();
    return std::bind_front(std::cref(visit_), is_named ? std::optional{node} : std::nullopt);
  }

  Link& link_;
  const Collection& collection_;
  const Aggregate& aggregate_;
  const GroupVisit& visit_;
  SlotWalk walk_;
  /// For the neighbours.
  SlotWalk walk_beside_;
  RowFolder rows_;
  MemoryAccount memory_;
  Pool pool_;
  bool is_pooled_ = false;
  /// The one that a slot was last looked for in.
  Window bucket_ = aggregate_.buckets ? Window::none() : Window{};

  // Of the nodes that are being walked.
  std::span<const std::string> nodes_;
  std::optional<Neighbours> earlier_;
  std::optional<Neighbours> later_;

  // Of the node that is being visited.
  std::string_view node_;
  std::vector<Line> lines_;
  std::optional<Grouper> grouper_;
  std::vector<RunReader> readers_;
};

}  // namespace

Coverage fold_slots(Link& link, const Collection& collection, const Aggregate& aggregate,
                    const SummaryUse& use, const GroupVisit& visit) {
  return SlotFold{link, collection, aggregate, use, visit}.fold();
}

}  // namespace riffle::store
