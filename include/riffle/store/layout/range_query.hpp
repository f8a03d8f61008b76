#pragma once

#include <cstddef>

#include "riffle/store/catalog/collection.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// Reads up to `limit` documents from one end of `range`, in one round trip.
void find_in_range(Link& link, const Collection& collection, const KeyRange& range, Order order,
                   std::size_t limit, const Link::Visit& visit);

/// Matches the rows of a range that is in order of time, and no misfit.
bson::Document rows_filter(const Layout& layout, const KeyRange& range);

}  // namespace riffle::store
