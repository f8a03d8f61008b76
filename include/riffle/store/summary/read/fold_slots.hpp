#pragma once

#include "riffle/store/read/read_aggregate.hpp"
#include "riffle/store/summary/read/slot_walk.hpp"

namespace riffle::store {

/// As `read_aggregate`, from slots wherever they serve and from rows elsewhere. The aggregate has
/// no `where`.
Coverage fold_slots(Link& link, const Collection& collection, const Aggregate& aggregate,
                    const SummaryUse& use, const GroupVisit& visit);

}  // namespace riffle::store
