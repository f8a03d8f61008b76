#include "riffle/store/summary/maintain/nodes_after.hpp"

#include "riffle/store/read/node_finder.hpp"

namespace riffle::store {

std::vector<Location> nodes_after(Link& link, const Collection& collection,
                                  const std::optional<std::string>& after) {
  constexpr std::size_t wanted = 500;
  if (!collection.layout->has_nodes()) return std::vector<Location>(after ? 0 : 1);

  const Reading reading{&link, collection, Order::asc};
  NodeFinder finder{reading, ""};
  if (after) finder.start_past(*after);
  std::vector<Location> found;
  while (found.size() < wanted) {
    auto entries = finder.next(wanted - found.size());
    if (entries.empty()) break;
    for (auto& entry : entries) found.push_back(std::move(entry.location));
  }
  return found;
}

}  // namespace riffle::store
