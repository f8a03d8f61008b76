#pragma once

#include "riffle/model/node_page.hpp"
#include "riffle/model/own_writes.hpp"
#include "riffle/store/read/nodes.hpp"

namespace riffle::store {

/// The nodes of a selection in a collection with summaries, where a node may have no reports left.
/// Where they are current, they and our own writes name every node, so no report is read.
NodeStream nodes_with_summaries(Link& link, const Collection& collection, const SummaryTrust& trust,
                                const Selection& selection);

/// For a collection with lasting summaries: adds to a page the nodes that have only final slots.
/// The time of each is the start of its last.
void add_nodes_of_final_slots(Link& link, const Collection& collection, const Selection& selection,
                              const NodeTests& tests, const NodePageRequest& request,
                              NodePage& page);

}  // namespace riffle::store
