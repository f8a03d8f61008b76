#pragma once

#include "riffle/store/read/nodes.hpp"
#include "riffle/store/summary/read/slot_walk.hpp"

namespace riffle::store {

/// The nodes of a selection in a collection with summaries, where a node may have no reports left.
/// With `use.own_writes`, the summaries and those writes name every node, so no report is read.
NodeStream nodes_with_summaries(Link& link, const Collection& collection, const SummaryUse& use,
                                const Selection& selection);

/// For a reply that summaries which are set aside would have changed.
inline constexpr std::string_view set_aside_warning =
    "final summaries of an earlier collection with this name are left out; a define with "
    "confirm:true applies them, and undefine deletes them";

/// Adds to the query's page the nodes that have only final slots. Their time is the start of their
/// last.
void add_nodes_of_final_slots(Link& link, const Collection& collection, const NodeQuery& query,
                              NodePage& page);

}  // namespace riffle::store
