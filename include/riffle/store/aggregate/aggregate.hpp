#pragma once

#include <cstdint>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/own_writes.hpp"
#include "riffle/store/read/coverage.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Works out an aggregate from whichever sources serve it best, and visits its groups. Throws
/// `history_lost` if it needs reports that have expired.
Coverage read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                        const SummaryTrust& trust, const GroupVisit& visit);

/// Whether final slots that are set aside would have a part in these times of the selection's
/// nodes.
bool has_slots_set_aside(Link& link, const Collection& collection, const Selection& selection,
                         Window times);

struct Counted {
  std::int64_t count = 0;
  Coverage coverage;
};

/// Only reports that are still stored count.
Counted count_reports(Link& link, const Collection& collection, const Selection& selection,
                      const SummaryTrust& trust);

}  // namespace riffle::store
