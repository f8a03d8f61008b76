#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "riffle/model/aggregate/memory_account.hpp"
#include "store/aggregate/plan_reader.hpp"

namespace riffle::store {

enum class Side : std::uint8_t { before, after };

/// The neighbours that some nodes have on one side of an aggregate's times.
struct Neighbours {
  /// One for each field of the node with this number, or none at all.
  std::span<const Neighbour> of(std::size_t node) const {
    return found.empty() ? std::span{found} : std::span{found}.subspan(node * fields, fields);
  }

  std::size_t fields = 0;
  /// Node after node. Empty if no figure depends on them.
  std::vector<Neighbour> found;
  MemoryCharge charge;
};

/// It looks as far as `max_gap`, for all the nodes together.
Neighbours find_neighbours(SourceContext& context, std::span<const NodeWindow> nodes, Side side,
                           MemoryAccount& memory);

}  // namespace riffle::store
