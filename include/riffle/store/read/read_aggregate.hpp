#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/store/catalog/collection.hpp"

namespace riffle::store {

/// The node is absent for pooled nodes, and in a collection that has none.
using GroupVisit = std::function<void(std::optional<std::string_view> node, const Group&)>;

/// Folds the rows in riffle, which is faster than `$group` and exact, unless the layout can do
/// better. Visits the groups by node, then by time.
void read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                    const GroupVisit& visit);

}  // namespace riffle::store
