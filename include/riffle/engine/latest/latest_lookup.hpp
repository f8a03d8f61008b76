#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "riffle/engine/latest/latest_cache.hpp"

namespace riffle::engine {

struct LatestQuery {
  std::string collection;
  Instant at;
  Filter where;
  Fields fields;
  bool may_use_cache = true;
  bool may_fill_cache = true;
  std::size_t reply_bytes = Limits{}.reply_bytes;
};

/// A node that the cache had no answer for. In a collection without nodes, its name is empty.
struct CacheMiss {
  /// Its place in the request.
  std::size_t index = 0;
  std::string node;
  std::optional<LatestCache::Ticket> ticket;

  // What the worker finds.
  std::string row;
  std::optional<store::Newest> newest;
  Clock::time_point read_began;
};

struct CacheMisses {
  std::vector<CacheMiss> list;
  store::CollectionPtr collection;
};

// A `latest` takes three steps. `rows` has a place for each node, and gets its row as JSON.

/// On the reactor: fills in the rows that the cache can answer, and returns the rest.
std::vector<CacheMiss> answer_from_cache(LatestCache& cache, const LatestQuery& query,
                                         const Nodes& nodes, std::vector<std::string>& rows);

/// On a worker. Throws `too_large` if the rows pass the limit of a reply.
CacheMisses read_misses(store::Link& link, const store::CollectionPtr& collection,
                        const LatestQuery& query, std::vector<CacheMiss> misses);

/// On the reactor: fills in the rows that were read, and gives the cache what it wanted of them.
void answer_misses(LatestCache& cache, CacheMisses misses, std::vector<std::string>& rows);

}  // namespace riffle::engine
