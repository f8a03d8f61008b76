#pragma once

#include <cstdint>

#include "riffle/model/summary/own_writes.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/read/read_aggregate.hpp"

// `agg`, `count` and `nodes`, from summaries where those can answer and from rows elsewhere.
// `own_writes` is null unless the summaries that are not final are known to be up to date.
namespace riffle::store {

/// Throws `history_lost` if it needs reports that have expired.
Coverage answer_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                          const OwnWrites* own_writes, const GroupVisit& visit);

/// Whether final slots that are set aside would have a part in these times of the selection's
/// nodes.
bool has_slots_set_aside(Link& link, const Collection& collection, Selection selection,
                         Window times);

struct Counted {
  std::int64_t count = 0;
  Coverage coverage;
};

/// Only reports that are still stored count.
Counted answer_count(Link& link, const Collection& collection, const Selection& selection,
                     const OwnWrites* own_writes);

/// A node that has only final summaries is listed too.
NodePage answer_nodes(Link& link, const Collection& collection, const NodeQuery& query);

}  // namespace riffle::store
