#include <algorithm>

#include "riffle/codec/bson_order.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/storage/series/series.hpp"

namespace riffle::store {
namespace {

struct DistinctNodes {
  /// The lowest entry of each, in the order of reading.
  std::vector<bson::Document> entries;
  /// With those that are no nodes.
  std::size_t values = 0;
};

DistinctNodes distinct_nodes(const Series& series, const bson::Array& pipeline, Order order) {
  const NodeField field{series.layout.shape()};
  DistinctNodes found;
  series.link.aggregate(series.collection.name(), pipeline, {}, [&](bson::View group) {
    ++found.values;
    if (const auto node = field.read(*group.find(id_field))) {
      found.entries.push_back(series.layout.range_of(*node, {})->low);
    }
    return true;
  });
  std::ranges::sort(found.entries,
                    [](bson::View a, bson::View b) { return std::is_lt(compare(a, b)); });
  if (order == Order::desc) std::ranges::reverse(found.entries);
  return found;
}

}  // namespace

// A `$group` by node hops through the index, and a `$limit` stops it, but MongoDB does not promise
// that it gives the nearest nodes. A `$sort` after it does, but makes it go to the end of its
// range. So the first finds an end for the range of the second.
std::vector<bson::Document> following_series_nodes(const Series& series, const KeyRange& nodes,
                                                   Order order, bson::View entry,
                                                   std::size_t count) {
  if (count == 0) return {};
  const auto& path = series.node_path();
  const bool is_ascending = order == Order::asc;
  const auto test = [&path](std::string_view relation, bson::View bound) {
    return bson::object(path, bson::object(relation, *bound.begin()));
  };
  const auto match = [](const auto&... filters) {
    return bson::object("$match", bson::object("$and", bson::array(filters...)));
  };
  const auto sort_by = [is_ascending](std::string_view field) {
    return bson::object("$sort", bson::object(field, is_ascending ? 1 : -1));
  };
  const auto is_past = test(is_ascending ? "$gt" : "$lt", entry);
  const auto group = bson::object("$group", bson::object(id_field, '$' + path));
  const auto limit = bson::object("$limit", static_cast<std::int64_t>(count));

  auto some = distinct_nodes(
      series, bson::array(match(is_past, nodes.filter()), sort_by(path), group, limit), order);
  if (some.values < count || some.entries.empty()) return std::move(some.entries);
  const auto is_within = test(is_ascending ? "$lte" : "$gte", some.entries.back());
  const auto nearest = bson::array(match(is_past, is_within), group, sort_by(id_field), limit);
  return distinct_nodes(series, nearest, order).entries;
}

}  // namespace riffle::store
