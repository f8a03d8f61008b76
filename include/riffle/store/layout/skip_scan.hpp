#pragma once

#include <vector>

#include "riffle/store/layout/index.hpp"

namespace riffle::store {

/// A walk through an index that takes one entry of each node. MongoDB makes all of its steps in one
/// command: each is a `$lookup` that seeks past what the step before it found.
struct SkipScan {
  /// Besides one for each step.
  static constexpr std::size_t other_stages = 2;
  /// Whether this MongoDB seeks for such a step. One that does not would read the whole collection.
  static bool is_possible(Link& link, const MongoCollection& collection);

  /// The entries of up to `steps` nodes that follow the one of `start`.
  std::vector<bson::Document> run(Link& link, const MongoCollection& collection, bson::View start,
                                  std::size_t steps) const;

  const Index& index;
  Order order;
  /// Only documents that pass this are looked at.
  bson::Document filter;
  /// An expression that holds for the documents past one node. `$$previous` is the first field of
  /// an entry of that node.
  bson::Document is_past_previous;
};

}  // namespace riffle::store
