#pragma once

#include <optional>

#include "riffle/engine/latest/latest_rows.hpp"
#include "riffle/store/read/nodes.hpp"

// A `latest` of every node with a prefix. MongoDB must be asked which nodes there are, so the cache
// has no part in it.
namespace riffle::engine {

struct FleetRows {
  /// In their order.
  LatestRows rows;
  /// Absent for a ranking, which has no pages.
  std::optional<store::NodePageEnd> end;
};

/// On a worker. It holds the rows of its reply and of one group of nodes, however many there are.
FleetRows read_fleet_latest(store::Link& link, const store::Collection& collection,
                            const LatestQuery& query, const store::NodePageRequest& request);

}  // namespace riffle::engine
