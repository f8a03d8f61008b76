#pragma once

#include "riffle/store/read/nodes.hpp"
#include "store/aggregate/plan_reader.hpp"

namespace riffle::store {

/// Those of the context's aggregate.
NodeStream nodes_of(const SourceContext& context);

/// Folds what the context's sources have of all those nodes, and visits the groups.
Coverage fold_nodes(SourceContext context, const GroupVisit& visit);

}  // namespace riffle::store
