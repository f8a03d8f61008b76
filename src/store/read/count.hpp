#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "riffle/model/selection.hpp"
#include "riffle/store/storage/collection.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {

/// How many rows a walk of the selection would give, and how many misfits it would pass over.
DocumentCount count_rows(Link& link, const Collection& collection, const Selection& selection);

/// How many rows each of many short ranges has. Those of a node must come together, in order of
/// time.
std::vector<std::uint64_t> count_each(Link& link, const Collection& collection,
                                      std::span<const NodeWindow> ranges);

/// Between them, they pass the documents in these spans that also pass `also`.
std::vector<bson::Document> filters_of(const Layout& layout, std::span<const NodeWindow> spans,
                                       bson::View also = {});

/// `count_matches` for any number of filters, in commands that run side by side.
DocumentCount count_documents(Link& link, const Collection& collection,
                              std::span<const bson::Document> filters, bson::View form = {});

}  // namespace riffle::store
