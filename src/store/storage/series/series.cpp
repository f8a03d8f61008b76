#include "store/storage/series/series.hpp"

#include <algorithm>

#include "riffle/codec/bson_view.hpp"
#include "riffle/store/layout/fields.hpp"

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

class SeriesStorage final : public Storage {
public:
  // A commit is costly because MongoDB unpacks a bucket of each node to look for resends, and
  // rewrites it for the insert.
  SeriesStorage()
      : Storage({.may_have_copies = true,
                 .has_costly_commits = true,
                 .has_change_stream = false,
                 .expires_by_time = true,
                 .needs_index = false,
                 .can_index_id = false}) {}

  void create(Link& link, const std::string& name, const Shape& shape) const override {
    const auto& node = *shape.node_field;
    const auto fields =
        bson::object("timeField", shape.time_field, "metaField", node.substr(0, node.find('.')));
    link.write_command(bson::object("create", name, "timeseries", fields));
  }

  std::vector<Batch> read(Link& link, const Collection& collection, Order order,
                          std::span<const RangeRead> reads) const override {
    return read_series({link, collection}, order, reads);
  }

  std::vector<bson::Document> following_nodes(Link& link, const Collection& collection,
                                              const KeyRange& nodes, Order order, bson::View entry,
                                              std::size_t count) const override {
    return following_series_nodes({link, collection}, nodes, order, entry, count);
  }

  std::optional<bson::Document> find(Link& link, const Collection& collection,
                                     std::string_view key) const override {
    const auto& layout = *collection.layout;
    const auto entry = layout.fields_of_key(key);
    if (!entry) return std::nullopt;
    const auto [node, time, flaw] = layout.locate(*entry);
    RangeRead first{layout.range_of(node, {time, time + Duration{1}}).value(),
                    {1, DocumentSizes::reply_bytes}};
    first.range.low = *entry;
    const auto batch = std::move(read(link, collection, Order::asc, {&first, 1}).front());
    if (batch.empty() ||
        std::is_neq(compare(layout.index().key_of(batch[0]).view(), entry->view())))
      return std::nullopt;
    return bson::Document{batch[0]};
  }

  // Only reports with one derived id are compared, so that takes no longer than deriving it.
  void write(Link& link, const Collection& collection, std::span<Write> writes,
             Clock::duration /*comparing_time*/) const override {
    write_series({link, collection}, writes);
  }

  void check_can_erase(Link& link, const Collection& collection) const override {
    if (!link.server().is_at_least(Release::v7_0)) {
      throw Error{Code::unsupported, "delete needs MongoDB 7.0 in a time-series collection"};
    }
    collection.check_still_there(link);
  }

  bool can_fold(const Shape& shape, const Aggregate& aggregate) const override {
    return can_fold_series(shape, aggregate);
  }

  std::optional<std::vector<FoldedSpan>> fold(Link& link, const Collection& collection,
                                              std::span<const std::string> nodes,
                                              const Aggregate& aggregate) const override {
    return fold_series({link, collection}, nodes, aggregate);
  }
};

}  // namespace

const Storage& series_storage() {
  static const SeriesStorage storage;
  return storage;
}

bson::Document Series::match(bson::View nodes, Window window) const {
  const auto times = bson::object(time_path(), bson::object("$gte", window.from, "$lt", window.to));
  return bson::object("$match", bson::object("$and", bson::array(nodes, times)));
}

}  // namespace riffle::store
