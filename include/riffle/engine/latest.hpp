#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "riffle/engine/collections.hpp"
#include "riffle/engine/latest_rows.hpp"
#include "riffle/store/read/nodes.hpp"

namespace riffle::engine {

// A `latest` of listed nodes: first from the cache, and then from MongoDB.

/// A node that the cache had no answer for. In a collection without nodes, its name is empty.
struct CacheMiss {
  /// Its place in the request.
  std::size_t place = 0;
  std::string node;
  std::optional<LatestCache::Ticket> ticket;
};

/// What a worker has read for the cache.
struct CacheFill {
  store::CollectionPtr collection;
  CacheMiss miss;
  store::Newest newest;
  Clock::time_point read_began;
};

/// On the reactor: adds the rows that the cache can answer, and returns the other nodes.
std::vector<CacheMiss> answer_from_cache(LatestCache& cache, OpenCollection& collection,
                                         const LatestQuery& query, LatestRows& rows);

/// On a worker. Each fill is handed on at once, so that it is kept even if the request then runs
/// out of time. Throws `too_large` if the rows pass the limit of a reply.
LatestRows read_misses(store::Link& link, const store::CollectionPtr& collection,
                       const LatestQuery& query, const std::vector<CacheMiss>& misses,
                       const std::function<void(CacheFill)>& keep);

// A `latest` of every node with a prefix. MongoDB must be asked which nodes there are, so the cache
// has no part in it.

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
