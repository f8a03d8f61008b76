#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "riffle/model/selection.hpp"
#include "riffle/store/catalog/collection.hpp"

namespace riffle::store {

/// How many rows a walk of the selection would give.
std::int64_t count_rows(Link& link, const Collection& collection, const Selection& selection);

/// Between them, they pass the documents of a selection that lists its nodes, or is of a collection
/// without any. Its `where` is not applied.
std::vector<bson::Document> filters_of(const Layout& layout, const Selection& selection);

/// Adds up how many documents each filter passes, in commands that run side by side.
std::int64_t count_documents(Link& link, const Collection& collection,
                             std::span<const bson::Document> filters);

}  // namespace riffle::store
