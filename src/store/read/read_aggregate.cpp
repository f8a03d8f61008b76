#include "riffle/store/read/read_aggregate.hpp"

#include "riffle/codec/data.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

void fold_row(std::span<Fold> folds, const Aggregate& aggregate, const codec::Data& data,
              Instant time) {
  for (std::size_t i = 0; i < folds.size(); ++i) {
    const auto value = data.find(aggregate.fields[i]);
    if (!value || value->is(BSON_TYPE_NULL)) continue;
    const auto number = value->number();
    number ? folds[i].add(*number, time) : folds[i].ignore();
  }
}

void fold_series(Link& link, const Collection& collection, const Aggregate& aggregate,
                 const Selection& series, std::function<void(const Group&)> emit) {
  Grouper grouper{aggregate, std::move(emit)};
  RowStream stream{link, collection, series, Order::asc, RowStream::everything};
  while (const auto* row = stream.next_row()) {
    const auto time = row->location.time;
    fold_row(grouper.add_row(time), aggregate, {row->document, collection.layout->shape()}, time);
  }
  grouper.finish();
}

}  // namespace

void read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                    const GroupVisit& visit) {
  const auto& nodes = aggregate.selection.nodes;
  collection.layout->check_node_given(nodes.has_value());
  if (!nodes || aggregate.combine) {
    fold_series(link, collection, aggregate, aggregate.selection,
                [&](const Group& group) { visit(std::nullopt, group); });
    return;
  }
  auto series = aggregate.selection;
  for (const auto& node : *nodes) {
    series.nodes = Nodes{node};
    fold_series(link, collection, aggregate, series,
                [&](const Group& group) { visit(node, group); });
  }
}

}  // namespace riffle::store
