#pragma once

#include "riffle/engine/fleet/scan.hpp"
#include "riffle/model/aggregate/aggregate.hpp"

// The answers of `nodes` and `fleet`.
namespace riffle::engine {

/// A node that has only final slots is listed too.
NodePage list_nodes(const StateSource& source, const FleetQuery& query,
                    const NodePageRequest& request);

/// Visits the groups of the nodes that pass, with a row for each. The query's `paths` are the
/// fields of the aggregate, which combines its nodes and has no figure that needs times.
void fleet_figures(const StateSource& source, const FleetQuery& query, const Aggregate& aggregate,
                   const GroupVisit& visit);

}  // namespace riffle::engine
