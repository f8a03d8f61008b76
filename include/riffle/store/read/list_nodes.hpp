#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "riffle/store/catalog/collection.hpp"

namespace riffle::store {

struct NodeQuery {
  std::string prefix;
  std::optional<std::string> after;
  std::optional<Instant> silent_since;
  std::size_t limit = 0;
  Instant now;
};

struct NodePage {
  struct Entry {
    std::string node;
    /// Absent if all of the node's reports lie in the future.
    std::optional<Instant> latest;
  };

  std::vector<Entry> entries;
  /// The last node looked at, listed or not.
  std::optional<std::string> last;
  bool has_next = false;
};

/// Leaps from node to node: two small queries each, however many reports they have.
NodePage list_nodes(Link& link, const Collection& collection, const NodeQuery& query);

}  // namespace riffle::store
