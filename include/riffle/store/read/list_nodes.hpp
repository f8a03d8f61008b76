#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "riffle/store/read/node_pages.hpp"

namespace riffle::store {

struct NodeQuery {
  NodeRange range;
  std::optional<Instant> silent_since;
  Instant now;
};

struct NodePage {
  struct Entry {
    std::string node;
    /// Absent if all of the node's reports lie in the future.
    std::optional<Instant> latest;
  };

  std::vector<Entry> entries;
  NodePageEnd end;
  /// The nodes that it has looked at and that have reports, listed or not.
  std::set<std::string> with_reports;
  std::optional<std::string> warning;
};

NodePage list_nodes(Link& link, const Collection& collection, const NodeQuery& query);

}  // namespace riffle::store
