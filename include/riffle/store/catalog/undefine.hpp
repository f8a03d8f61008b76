#pragma once

#include <cstddef>
#include <string>

#include "riffle/store/catalog/catalog.hpp"

namespace riffle::store {

/// Forgets the collection's definition and the leftovers of its name, and drops riffle's indexes
/// and summaries. Returns how many definitions that was, once no server goes by them any more.
/// Throws `conflict` if there are final slots, unless `confirm`.
std::size_t undefine(Link& link, Catalog& catalog, const std::string& name, bool confirm);

/// Drops the index that riffle made to order the reports, unless a shard key may need it.
void drop_order_index(Link& link, const Listing& listing);

}  // namespace riffle::store
