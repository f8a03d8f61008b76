#pragma once

#include <functional>
#include <limits>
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
  /// All searches end once they have read so many documents together, each about as many.
  std::size_t most_documents = std::numeric_limits<std::size_t>::max();
};

/// `search`, a batch at a time.
void search_in_batches(Link& link, const Collection& collection,
                       std::span<const NodeWindow> searches, Order order, SearchPace pace,
                       const SearchBatchVisit& visit);

}  // namespace riffle::store
