#include "riffle/store/write/erase.hpp"

#include "riffle/store/read/count.hpp"

namespace riffle::store {

std::int64_t erase(Link& link, const Collection& collection, const Erasure& erasure) {
  check_writable(collection.listing);
  const auto& layout = *collection.layout;
  layout.check_node_given(erasure.selection.nodes.has_value());
  if (erasure.dry_run) return count_rows(link, collection, erasure.selection);
  std::int64_t total = 0;
  for (const auto& ranges : ranges_by_command(link, layout, erasure.selection)) {
    total += layout.erase(link, collection, ranges);
  }
  return total;
}

}  // namespace riffle::store
