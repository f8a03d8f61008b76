#include "riffle/store/read/read_aggregate.hpp"

#include <algorithm>

#include "riffle/store/read/fold_rows.hpp"
#include "riffle/store/read/node_pages.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

/// The times for which rows must be read, because MongoDB could not fold some of them. Each span
/// lies either inside or outside.
Window unfolded_times(std::span<const FoldedSpan> spans) {
  Window times{end_of_time, first_time};
  for (const auto& span : spans) {
    if (span.totals) continue;
    times = {std::min(times.from, span.times.from), std::max(times.to, span.times.to)};
  }
  const auto is_cut = [&times](const FoldedSpan& span) {
    const auto common = span.times.within(times);
    return !common.empty() && common != span.times;
  };
  return std::ranges::any_of(spans, is_cut) ? Window{} : times;
}

class Fold {
public:
  Fold(Link& link, const Collection& collection, const Aggregate& aggregate,
       const GroupVisit& visit)
      : link_(link),
        collection_(collection),
        aggregate_(aggregate),
        selection_(collection.layout->shape().spelling_of(aggregate.selection)),
        visit_(visit),
        rows_(link, collection, aggregate) {}

  /// For rows that come in order of time, whatever their nodes.
  void as_one_series() {
    RowStream stream{link_, collection_, selection_, Order::asc, RowStream::everything};
    auto grouper = grouper_for(std::nullopt);
    while (const auto* row = stream.next_row())
      rows_.add(*row, grouper.add_row(row->location.time));
    grouper.finish();
  }

  /// For any number of nodes together. Every bucket stays open until the last node has been read.
  void as_pool() {
    Pool pool{aggregate_};
    rows_.add_all(selection_, pool);
    emit(std::nullopt, std::move(pool));
  }

  /// A listed node has its groups even without a row.
  void node_by_node(const Selection& selection, bool needs_rows = false) {
    auto stream = RowStream::node_by_node(link_, collection_, selection);
    const auto* row = stream.next_row();
    const auto fold_node = [&](const std::string& node) {
      auto grouper = grouper_for(node);
      for (; row != nullptr && row->location.node == node; row = stream.next_row()) {
        rows_.add(*row, grouper.add_row(row->location.time));
      }
      grouper.finish();
    };
    if (selection.nodes && !needs_rows) {
      for (const auto& node : *selection.nodes) fold_node(node);
    }
    while (row != nullptr) fold_node(std::string{row->location.node});
  }
  void node_by_node() { node_by_node(selection_); }

  void in_mongodb() {
    if (!aggregate_.combine) {
      visit_groups_of_nodes(std::bind_front(&Fold::each_in_mongodb, this));
      return;
    }
    Pool pool{aggregate_};
    visit_groups_of_nodes([&](const Nodes& nodes) {
      if (const auto spans = collection_.layout->fold(link_, collection_, nodes, aggregate_)) {
        add_spans(nodes, *spans, pool);
      } else {
        rows_.add_all(selection_of(nodes, {}), pool);
      }
    });
    emit(std::nullopt, std::move(pool));
  }

private:
  /// As many at a time as one command can be about.
  void visit_groups_of_nodes(const std::function<void(const Nodes&)>& visit) const {
    if (selection_.prefix) {
      visit_nodes(link_, collection_, *selection_.prefix, [&](auto nodes) {
        if (!nodes.empty()) visit({nodes.begin(), nodes.end()});
      });
      return;
    }
    const auto most = collection_.layout->ranges_in_command(link_);
    for (std::span rest{*selection_.nodes}; !rest.empty();) {
      const auto some = rest.first(std::min(most, rest.size()));
      visit({some.begin(), some.end()});
      rest = rest.subspan(some.size());
    }
  }

  void each_in_mongodb(const Nodes& nodes) {
    const bool needs_rows = selection_.prefix.has_value();
    auto spans = collection_.layout->fold(link_, collection_, nodes, aggregate_);
    if (!spans) {
      node_by_node(selection_of(nodes, {}), needs_rows);
      return;
    }
    std::ranges::sort(*spans, {}, &FoldedSpan::node);
    for (const auto& node : nodes) {
      const auto own = std::ranges::equal_range(*spans, node, {}, &FoldedSpan::node);
      if (own.empty() && needs_rows) continue;
      Pool pool{aggregate_};
      add_spans({node}, own, pool);
      emit(node, std::move(pool));
    }
  }

  void add_spans(const Nodes& nodes, std::span<const FoldedSpan> spans, Pool& pool) {
    const auto unfolded = unfolded_times(spans);
    for (const auto& span : spans) {
      if (unfolded.contains(span.times.from)) continue;
      const auto partials = pool.add_rows(span.times.from, span.rows);
      for (std::size_t i = 0; i < partials.size(); ++i) partials[i].add_totals((*span.totals)[i]);
      rows_.reserve_memory(pool);
    }
    if (!unfolded.empty()) rows_.add_all(selection_of(nodes, unfolded), pool);
  }

  Selection selection_of(const Nodes& nodes, Window times) const {
    const auto window = selection_.window().within(times);
    return {.nodes = nodes, .from = window.from, .to = window.to};
  }

  Grouper grouper_for(std::optional<std::string_view> node) const {
    return {aggregate_, [this, node](const Group& group) { visit_(node, group); }};
  }

  void emit(std::optional<std::string_view> node, Pool pool) const {
    auto grouper = grouper_for(node);
    std::move(pool).pour_into(grouper);
    grouper.finish();
  }

  Link& link_;
  const Collection& collection_;
  const Aggregate& aggregate_;
  Selection selection_;
  const GroupVisit& visit_;
  RowFolder rows_;
};

}  // namespace

void read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                    const GroupVisit& visit) {
  const auto& selection = aggregate.selection;
  const bool names_nodes = selection.nodes || selection.prefix;
  if (!selection.prefix) collection.layout->check_node_given(names_nodes);
  Fold fold{link, collection, aggregate, visit};
  if (collection.layout->can_fold(aggregate)) {
    fold.in_mongodb();
  } else if (names_nodes && !aggregate.combine) {
    fold.node_by_node();
  } else if (selection.prefix) {
    fold.as_pool();
  } else {
    fold.as_one_series();
  }
}

}  // namespace riffle::store
