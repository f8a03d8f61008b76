#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "riffle/engine/collections.hpp"
#include "riffle/engine/latest/latest_rows.hpp"

// A `latest` of listed nodes: first from the cache, and then from MongoDB.
namespace riffle::engine {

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

}  // namespace riffle::engine
