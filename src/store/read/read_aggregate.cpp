#include "riffle/store/read/read_aggregate.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/store/read/fold_rows.hpp"
#include "riffle/store/read/neighbours.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

/// The times for which rows must be read, because MongoDB could not fold some of them. Each span
/// lies either inside or outside.
Window unfolded_times(std::span<const FoldedSpan> spans) {
  Window times{end_of_time, first_time};
  for (const auto& span : spans) {
    if (span.totals) continue;
    times = times.joined_with(span.times);
  }
  const auto is_cut = [&times](const FoldedSpan& span) {
    const auto common = span.times.within(times);
    return !common.empty() && common != span.times;
  };
  return std::ranges::any_of(spans, is_cut) ? Window{} : times;
}

void check_memory(Link& link, std::size_t bytes) {
  if (const auto most = link.limits().result_bytes; bytes > most) {
    throw Error{
        Code::too_large,
        fmt::format("the aggregate would hold more than {} bytes (max-result-bytes) in its "
                    "buckets, or in the values that percentiles, counts and durations keep; "
                    "use a shorter range, fewer fields or another every",
                    most)}
        .at_limit("result_bytes");
  }
  link.job().reserve_result(bytes);
}

class Fold {
public:
  Fold(Link& link, const Collection& collection, const Aggregate& aggregate,
       const GroupVisit& visit)
      : link_(link),
        collection_(collection),
        aggregate_(aggregate),
        selection_(aggregate.selection.resolved(collection.layout->shape())),
        visit_(visit),
        rows_(collection, aggregate),
        memory_(aggregate_memory(link)),
        pool_(aggregate, memory_) {}

  /// For rows that come in order of time, whatever their nodes.
  void as_one_series() {
    RowStream stream{link_, collection_, selection_, Order::asc, RowStream::everything};
    auto grouper = grouper_for(std::nullopt);
    while (const auto* row = stream.next_row())
      rows_.add(*row, grouper.add_rows(row->location.time));
    grouper.finish();
    misfits_ += stream.take_misfits();
  }

  /// For any number of nodes together. Every bucket stays open until the last node has been read.
  void as_pool() {
    pool_rows(selection_);
    pour_pool(std::nullopt);
  }

  /// A listed node has its groups even without a row.
  void node_by_node(const Selection& selection, bool needs_rows = false) {
    auto stream = RowStream::node_by_node(link_, collection_, selection);
    const auto* row = stream.next_row();
    const auto fold_node = [&](const std::string& node) {
      auto grouper = grouper_for(node);
      for (; row != nullptr && row->location.node == node; row = stream.next_row()) {
        rows_.add(*row, grouper.add_rows(row->location.time));
      }
      grouper.finish();
    };
    if (selection.nodes && !needs_rows) {
      for (const auto& node : *selection.nodes) fold_node(node);
    }
    while (row != nullptr) fold_node(std::string{row->location.node});
    misfits_ += stream.take_misfits();
  }
  void node_by_node() { node_by_node(selection_); }

  /// Each node has its own lines, even where they are pooled.
  void along_lines() {
    if (!selection_.nodes && !selection_.prefix) {
      trace_lines({""}, selection_);
      pour_pool(std::nullopt);
      return;
    }
    // Pooled rows of one instant are to come in page order.
    if (aggregate_.combine) selection_.sort_nodes();
    visit_groups_of_nodes(Neighbours::most_nodes(aggregate_), [this](const Nodes& nodes) {
      trace_lines(nodes, selection_of(nodes, {}));
    });
    if (aggregate_.combine) pour_pool(std::nullopt);
  }

  void in_mongodb() {
    const auto most = ranges_in_command(link_);
    if (!aggregate_.combine) {
      visit_groups_of_nodes(most, std::bind_front(&Fold::each_in_mongodb, this));
      return;
    }
    visit_groups_of_nodes(most, [&](const Nodes& nodes) {
      if (const auto spans = collection_.storage().fold(link_, collection_, nodes, aggregate_)) {
        pool_spans(nodes, *spans);
      } else {
        pool_rows(selection_of(nodes, {}));
      }
    });
    pour_pool(std::nullopt);
  }

  Coverage coverage() const { return {rows_.count() + other_rows_, misfits_}; }

private:
  void visit_groups_of_nodes(std::size_t most,
                             const std::function<void(const Nodes&)>& visit) const {
    NodeStream nodes{link_, collection_, selection_};
    while (const auto* batch = nodes.next_group(most)) {
      if (!batch->nodes.empty()) visit(batch->nodes);
    }
  }

  /// `selection` is of these nodes.
  void trace_lines(const Nodes& nodes, const Selection& selection) {
    using enum Neighbours::Side;
    Neighbours earlier{aggregate_, nodes, before, memory_};
    Neighbours later{aggregate_, nodes, after, memory_};
    other_rows_ += earlier.search_rows(link_, collection_) + later.search_rows(link_, collection_);
    std::vector<Line> lines;
    while (lines.size() < aggregate_.fields.size()) {
      lines.emplace_back(aggregate_, lines.size(), pool_, memory_);
    }
    auto stream = RowStream::node_by_node(link_, collection_, selection);
    const auto* row = stream.next_row();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      link_.job().checkpoint();
      earlier.add_to(lines, i);
      for (; row != nullptr && row->location.node == nodes[i]; row = stream.next_row()) {
        rows_.add(*row, pool_.add_rows(row->location.time), lines);
      }
      later.add_to(lines, i);
      for (auto& line : lines) line.finish();
      if (selection.nodes && !aggregate_.combine) pour_pool_of(nodes[i]);
    }
    misfits_ += stream.take_misfits();
  }

  void each_in_mongodb(const Nodes& nodes) {
    auto spans = collection_.storage().fold(link_, collection_, nodes, aggregate_);
    if (!spans) {
      node_by_node(selection_of(nodes, {}), selection_.prefix.has_value());
      return;
    }
    std::ranges::sort(*spans, {}, &FoldedSpan::node);
    for (const auto& node : nodes) {
      pool_spans({node}, std::ranges::equal_range(*spans, node, {}, &FoldedSpan::node));
      pour_pool_of(node);
    }
  }

  void pool_spans(const Nodes& nodes, std::span<const FoldedSpan> spans) {
    const auto unfolded = unfolded_times(spans);
    for (const auto& span : spans) {
      if (unfolded.contains(span.times.from)) continue;
      const auto partials = pool_.add_rows(span.times.from, span.rows);
      other_rows_ += span.rows;
      for (std::size_t i = 0; i < partials.size(); ++i) partials[i].add_totals((*span.totals)[i]);
    }
    if (!unfolded.empty()) pool_rows(selection_of(nodes, unfolded));
  }

  void pool_rows(const Selection& selection) {
    auto stream = RowStream::node_by_node(link_, collection_, selection);
    while (const auto* row = stream.next_row()) rows_.add(*row, pool_.add_rows(row->location.time));
    misfits_ += stream.take_misfits();
  }

  Selection selection_of(const Nodes& nodes, Window times) const {
    const auto window = selection_.window().within(times);
    return {.nodes = nodes, .from = window.from, .to = window.to};
  }

  GroupSink sink_for(std::optional<std::string_view> node) const {
    return [this, node](const Group& group) { visit_(node, group); };
  }

  Grouper grouper_for(std::optional<std::string_view> node) {
    return {aggregate_, memory_, sink_for(node)};
  }

  void pour_pool(std::optional<std::string_view> node) { pool_.pour(sink_for(node)); }

  /// A node that only a prefix selects is left out if it has nothing.
  void pour_pool_of(std::string_view node) {
    if (!selection_.prefix || !pool_.empty()) pour_pool(node);
  }

  Link& link_;
  const Collection& collection_;
  const Aggregate& aggregate_;
  Selection selection_;
  const GroupVisit& visit_;
  RowFolder rows_;
  /// Neighbours, and those that MongoDB has folded.
  std::size_t other_rows_ = 0;
  std::size_t misfits_ = 0;
  MemoryAccount memory_;
  /// For the ways that cannot close a bucket when a later row comes.
  Pool pool_;
};

}  // namespace

MemoryAccount aggregate_memory(Link& link) {
  return MemoryAccount{std::bind_front(check_memory, std::ref(link))};
}

void check_names_nodes(const Layout& layout, const Selection& selection) {
  if (!selection.prefix) layout.check_node_given(selection.nodes.has_value());
}

Coverage read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                        const GroupVisit& visit) {
  const auto& selection = aggregate.selection;
  const bool names_nodes = selection.nodes || selection.prefix;
  check_names_nodes(*collection.layout, selection);
  Fold fold{link, collection, aggregate, visit};
  if (aggregate.needs_line()) {
    fold.along_lines();
  } else if (collection.storage().can_fold(collection.layout->shape(), aggregate)) {
    fold.in_mongodb();
  } else if (names_nodes && !aggregate.combine) {
    fold.node_by_node();
  } else if (selection.prefix) {
    fold.as_pool();
  } else {
    fold.as_one_series();
  }
  return fold.coverage();
}

}  // namespace riffle::store
