#pragma once

#include <span>

#include "riffle/model/aggregate/memory_account.hpp"
#include "riffle/model/aggregate/neighbours.hpp"
#include "store/aggregate/plan_reader.hpp"

namespace riffle::store {

/// A NeighbourSearch, for all the nodes together. It looks for 90 days, or `max_gap` if that is
/// longer, and then at the next 1,000 reports.
void find_neighbours(SourceContext& context, MemoryAccount& memory, Side side,
                     std::span<NeighbourSink* const> nodes);

}  // namespace riffle::store
