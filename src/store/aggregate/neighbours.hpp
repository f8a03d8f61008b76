#pragma once

#include <cstdint>
#include <span>

#include "riffle/model/aggregate/memory_account.hpp"
#include "riffle/model/aggregate/neighbours.hpp"
#include "store/aggregate/plan_reader.hpp"

namespace riffle::store {

enum class NeighbourUse : std::uint8_t { line, fill };

/// A NeighbourSearch, for all the nodes together. It looks for 90 days, or `max_gap` if that is
/// longer, and then at the next 1,000 reports. Then it tells the sink that the limit is reached.
void find_neighbours(SourceContext& context, MemoryAccount& memory, NeighbourUse use, Side side,
                     std::span<NeighbourSink* const> nodes);

}  // namespace riffle::store
