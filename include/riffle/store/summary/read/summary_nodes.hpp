#pragma once

#include "riffle/store/summary/read/slot_walk.hpp"

namespace riffle::store {

/// The nodes of a selection as rows spell them: those that it lists, or else those with its prefix,
/// in storage order. A node may have nothing left but summaries. In a collection without nodes
/// there is one, which is empty.
Nodes selected_nodes(Link& link, const Collection& collection, const SummaryUse& use,
                     const Selection& selection);

/// The same times of each. The nodes must outlive the result.
std::vector<NodeWindow> ranges_of(std::span<const std::string> nodes, Window times);

}  // namespace riffle::store
