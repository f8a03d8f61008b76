#pragma once

#include "riffle/store/read/neighbours.hpp"
#include "riffle/store/summary/read/slot_walk.hpp"

namespace riffle::store {

/// Finds the neighbours in the summaries that the walk may go by, and among the rows elsewhere.
/// Returns how many rows it has read besides those of the walk.
std::size_t find_neighbours(Link& link, const Collection& collection, const Aggregate& aggregate,
                            SlotWalk& walk, Neighbours& neighbours);

}  // namespace riffle::store
