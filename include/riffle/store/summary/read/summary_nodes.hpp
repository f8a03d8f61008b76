#pragma once

#include "riffle/store/read/list_nodes.hpp"
#include "riffle/store/summary/read/slot_walk.hpp"

namespace riffle::store {

/// The nodes of a selection as rows spell them: those that it lists, or else those with its prefix,
/// in storage order. A node may have nothing left but summaries. In a collection without nodes
/// there is one, which is empty.
Nodes selected_nodes(Link& link, const Collection& collection, const SummaryUse& use,
                     const Selection& selection);

/// For a reply that summaries which are set aside would have changed.
inline constexpr std::string_view set_aside_warning =
    "final summaries of an earlier collection with this name are left out; a define with "
    "confirm:true applies them, and undefine deletes them";

/// Adds to the query's page the nodes that have only final slots. Their time is the start of their
/// last.
void add_nodes_of_final_slots(Link& link, const Collection& collection, const NodeQuery& query,
                              NodePage& page);

/// The same times of each. The nodes must outlive the result.
std::vector<NodeWindow> ranges_of(std::span<const std::string> nodes, Window times);

}  // namespace riffle::store
