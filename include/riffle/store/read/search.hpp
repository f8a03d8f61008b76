#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "riffle/model/selection.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Takes the number of a search and its next report, and returns whether to go on with that search.
using SearchVisit = std::function<bool(std::size_t, const Row&)>;

/// Makes many searches together, in rounds of growing batches. Each gives its reports in `order`.
/// One with an empty window costs nothing.
void search(Link& link, const Collection& collection, std::span<const NodeWindow> searches,
            Order order, const SearchVisit& visit);

/// Takes the number of a search, its next reports, and whether those are its last. Returns whether
/// to go on with that search.
using SearchBatchVisit = std::function<bool(std::size_t, std::span<const Row>, bool)>;

/// How many rows each search asks for in its first round, and by what factor that grows.
struct SearchPace {
  std::size_t first_rows = 1;
  std::size_t growth = 4;
};

/// `search`, a batch at a time.
void search_in_batches(Link& link, const Collection& collection,
                       std::span<const NodeWindow> searches, Order order, SearchPace pace,
                       const SearchBatchVisit& visit);

struct Newest {
  std::optional<OwnedRow> report;
  /// The moments at which it is the newest: up to the next report, if that is dated ahead.
  Window holds{Instant::min(), Instant::max()};
};

/// Finds each node's newest report at or before `at`, and gives it to `take` with the node's
/// number, in any order. It takes one round, unless there are reports after `at`.
void find_newest(Link& link, const Collection& collection, std::span<const NodeWindow> nodes,
                 Instant at, const std::function<void(std::size_t, Newest)>& take);

}  // namespace riffle::store
