#pragma once

#include <cstdint>
#include <vector>

#include "riffle/model/selection.hpp"
#include "riffle/store/catalog/collection.hpp"

namespace riffle::store {

/// How many rows a walk of the selection would give.
std::int64_t count_rows(Link& link, const Collection& collection, const Selection& selection);

/// The ranges of a selection that lists its nodes, or is of a collection without any, in groups
/// that one command can be about.
std::vector<std::vector<KeyRange>> ranges_by_command(Link& link, const Layout& layout,
                                                     const Selection& selection);

}  // namespace riffle::store
