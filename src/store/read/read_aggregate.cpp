#include "riffle/store/read/read_aggregate.hpp"

#include "riffle/codec/data.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

void add_row(std::span<Partial> partials, codec::BsonPathMatcher& fields, const codec::Data& data,
             Instant time) {
  for (const auto& match : data.match(fields)) {
    if (const auto number = match.member.number()) {
      partials[match.path].add({*number, time});
    } else if (!match.member.is(BSON_TYPE_NULL)) {
      partials[match.path].ignore();
    }
  }
}

void fold_series(Link& link, const Collection& collection, const Aggregate& aggregate,
                 const Selection& series, std::function<void(const Group&)> emit) {
  Grouper grouper{aggregate, std::move(emit)};
  codec::BsonPathMatcher fields{aggregate.fields};
  RowStream stream{link, collection, series, Order::asc, RowStream::everything};
  while (const auto* row = stream.next_row()) {
    const auto time = row->location.time;
    add_row(grouper.add_row(time), fields, {row->document, collection.layout->shape()}, time);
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
