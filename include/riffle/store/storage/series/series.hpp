#pragma once

#include <span>
#include <vector>

#include "riffle/store/layout/layout.hpp"

namespace riffle::store {

/// The latest time that MongoDB keeps in a time-series collection without slowing down.
inline constexpr Instant last_series_time{std::chrono::seconds{INT32_MAX}};

/// One job's use of a time-series collection. Each of the functions below is the `Layout` method of
/// the same purpose, in a file of its own.
struct Series {
  Link& link;
  const MongoCollection& collection;
  const Layout& layout;

  const std::string& node_path() const { return *layout.shape().node_field; }
  const std::string& time_path() const { return *layout.shape().time_field; }

  /// A `$match` of the documents that pass `nodes` and lie in a window.
  bson::Document match(bson::View nodes, Window window) const;

  /// Runs a pipeline that begins with a test of the node.
  void aggregate(const bson::Array& pipeline, const Link::Visit& visit) const;
};

std::vector<Batch> read_series(const Series& series, Order order, std::span<const RangeRead> reads);

std::vector<bson::Document> following_series_nodes(const Series& series, const KeyRange& nodes,
                                                   Order order, bson::View entry,
                                                   std::size_t count);

void write_series(const Series& series, std::span<Write> writes);

bool can_fold_series(const Shape& shape, const Aggregate& aggregate);
std::optional<std::vector<FoldedSpan>> fold_series(const Series& series,
                                                   std::span<const std::string> nodes,
                                                   const Aggregate& aggregate);

}  // namespace riffle::store
