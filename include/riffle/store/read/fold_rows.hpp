#pragma once

#include <span>

#include "riffle/codec/data.hpp"
#include "riffle/model/aggregate/pool.hpp"
#include "riffle/store/catalog/collection.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Adds rows to the figures of an aggregate. What it is given must outlive it.
class RowFolder {
public:
  RowFolder(Link& link, const Collection& collection, const Aggregate& aggregate)
      : link_(link), collection_(collection), fields_(aggregate.fields) {}

  void add(const Row& row, std::span<Partial> partials);

  /// Adds every row of a selection.
  void add_all(const Selection& selection, Pool& pool);

  /// Throws `too_large` if the pool has grown too far.
  void reserve_memory(const Pool& pool) const;

private:
  Link& link_;
  const Collection& collection_;
  codec::BsonPathMatcher fields_;
};

}  // namespace riffle::store
