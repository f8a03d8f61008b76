#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// The first report's place, for each of some hundreds of nodes that follow `after` in storage
/// order. Empty at the end. A collection without nodes has one, which is empty.
std::vector<Location> nodes_after(Link& link, const Collection& collection,
                                  const std::optional<std::string>& after);

}  // namespace riffle::store
