#pragma once

#include <cstdint>

#include "riffle/model/summary/own_writes.hpp"
#include "riffle/store/read/read_aggregate.hpp"

// `agg` and `count`, from summaries where those can answer and from rows elsewhere. `own_writes` is
// null unless the summaries that are not final are known to be up to date.
namespace riffle::store {

/// Returns how many rows it has read. Throws `history_lost` if it needs some that have expired.
std::size_t answer_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                             const OwnWrites* own_writes, const GroupVisit& visit);

struct Counted {
  std::int64_t count = 0;
  /// How many of them were counted one by one.
  std::int64_t rows_read = 0;
};

/// Only reports that are still stored count.
Counted answer_count(Link& link, const Collection& collection, const Selection& selection,
                     const OwnWrites* own_writes);

}  // namespace riffle::store
