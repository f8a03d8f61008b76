#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/store/read/coverage.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// The node is absent for pooled nodes, and in a collection that has none.
using GroupVisit = std::function<void(std::optional<std::string_view> node, const Group&)>;

/// An account that is held to `max-result-bytes`, and to what the job can get of that.
MemoryAccount aggregate_memory(Link& link);

/// Throws `bad_request` unless it has nodes or a prefix exactly where the collection has nodes.
void check_names_nodes(const Layout& layout, const Selection& selection);

/// Folds the rows in riffle, which is faster than `$group` and exact, unless the layout can do
/// better. Visits the groups by node, then by time.
Coverage read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                        const GroupVisit& visit);

}  // namespace riffle::store
