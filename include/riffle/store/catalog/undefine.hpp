#pragma once

#include <cstddef>
#include <string>

#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/catalog/losses.hpp"

namespace riffle::store {

struct Undefined {
  /// How many definitions that was.
  std::size_t forgotten = 0;
  Losses expires;
};

/// Forgets the collection's definition and the leftovers of its name, and drops riffle's indexes
/// and summaries. Returns once no server goes by them any more.
/// Throws `conflict` if there are final slots, unless `confirm`.
Undefined undefine(Link& link, Catalog& catalog, const std::string& name, bool confirm);

/// Drops the index that riffle made to order the reports, unless a shard key may need it.
void drop_order_index(Link& link, const Listing& listing);

}  // namespace riffle::store
