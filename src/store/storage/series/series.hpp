#pragma once

#include <span>
#include <vector>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// One job's use of a time-series collection. Each of the functions below is the `Storage` method
/// of the same purpose, in a file of its own.
struct Series {
  Link& link;
  const Collection& collection;
  const Layout& layout = *collection.layout;

  const std::string& node_path() const { return *layout.shape().node_field; }
  const std::string& time_path() const { return *layout.shape().time_field; }

  /// A `$match` of the documents that pass `nodes` and lie in a window.
  bson::Document match(bson::View nodes, Window window) const;
};

std::vector<Batch> read_series(const Series& series, Order order, std::span<const RangeRead> reads);

void write_series(const Series& series, std::span<Write> writes);

bool can_fold_series(const Shape& shape, const Aggregate& aggregate);
std::optional<std::vector<FoldedSpan>> fold_series(const Series& series,
                                                   std::span<const std::string> nodes,
                                                   const Aggregate& aggregate);

}  // namespace riffle::store
