#include "riffle/store/read/read_aggregate.hpp"

#include <fmt/core.h>

#include "riffle/codec/data.hpp"
#include "riffle/model/aggregate/pool.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

class Fold {
public:
  Fold(Link& link, const Collection& collection, const Aggregate& aggregate,
       const GroupVisit& visit)
      : link_(link),
        collection_(collection),
        aggregate_(aggregate),
        visit_(visit),
        fields_(aggregate.fields) {}

  /// For rows that come in order of time, whatever their nodes.
  void as_one_series() {
    RowStream stream{link_, collection_, aggregate_.selection, Order::asc, RowStream::everything};
    auto grouper = grouper_for(std::nullopt);
    while (const auto* row = stream.next_row()) add(*row, grouper.add_row(row->location.time));
    grouper.finish();
  }

  /// For any number of nodes together. Every bucket stays open until the last node has been read.
  void as_pool() {
    auto stream = RowStream::node_by_node(link_, collection_, aggregate_.selection);
    Pool pool{aggregate_};
    for (std::size_t buckets = 0; const auto* row = stream.next_row();) {
      add(*row, pool.add_row(row->location.time));
      if (std::exchange(buckets, pool.size()) != pool.size()) reserve_memory(pool);
    }
    auto grouper = grouper_for(std::nullopt);
    std::move(pool).pour_into(grouper);
    grouper.finish();
  }

  /// A listed node has its groups even without a row.
  void node_by_node() {
    auto stream = RowStream::node_by_node(link_, collection_, aggregate_.selection);
    const auto* row = stream.next_row();
    const auto fold_node = [&](const std::string& node) {
      auto grouper = grouper_for(node);
      for (; row != nullptr && row->location.node == node; row = stream.next_row()) {
        add(*row, grouper.add_row(row->location.time));
      }
      grouper.finish();
    };
    if (const auto& nodes = aggregate_.selection.nodes) {
      for (const auto& node : *nodes) fold_node(node);
    }
    while (row != nullptr) fold_node(std::string{row->location.node});
  }

private:
  Grouper grouper_for(std::optional<std::string_view> node) const {
    return {aggregate_, [this, node](const Group& group) { visit_(node, group); }};
  }

  void add(const Row& row, std::span<Partial> partials) {
    for (const auto& match :
         codec::Data{row.document, collection_.layout->shape()}.match(fields_)) {
      if (const auto number = match.member.number()) {
        partials[match.path].add({*number, row.location.time});
      } else if (!match.member.is(BSON_TYPE_NULL)) {
        partials[match.path].ignore();
      }
    }
  }

  void reserve_memory(const Pool& pool) const {
    const auto& limits = link_.limits();
    if (pool.size() > limits.aggregate_groups || pool.bytes() > limits.result_bytes) {
      throw Error{Code::too_large,
                  fmt::format("the aggregate would pass {} groups, or {} bytes while they are "
                              "combined; use a longer every, a shorter range or fewer fields",
                              limits.aggregate_groups, limits.result_bytes),
                  "every"}
          .at_limit("aggregate_groups");
    }
    link_.job().reserve_result(pool.bytes());
  }

  Link& link_;
  const Collection& collection_;
  const Aggregate& aggregate_;
  const GroupVisit& visit_;
  codec::BsonPathMatcher fields_;
};

}  // namespace

void read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                    const GroupVisit& visit) {
  const auto& selection = aggregate.selection;
  const bool names_nodes = selection.nodes || selection.prefix;
  if (!selection.prefix) collection.layout->check_node_given(names_nodes);
  Fold fold{link, collection, aggregate, visit};
  if (names_nodes && !aggregate.combine) {
    fold.node_by_node();
  } else if (selection.prefix) {
    fold.as_pool();
  } else {
    fold.as_one_series();
  }
}

}  // namespace riffle::store
