#include "riffle/store/read/node_pages.hpp"

#include <algorithm>

#include "riffle/store/read/node_finder.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t unlisted_nodes_per_page = 10'000;

std::vector<std::string_view> nodes_with_prefix(std::span<const OwnedRow> entries,
                                                std::string_view prefix) {
  std::vector<std::string_view> nodes;
  for (const auto& entry : entries) {
    if (entry.location.node.starts_with(prefix)) nodes.push_back(entry.location.node);
  }
  return nodes;
}

/// Whoever looks at a group of nodes may hold a report of each.
std::size_t nodes_that_fit(const Collection& collection) {
  return DocumentSizes::reply_bytes / collection.sizes->mean() + 1;
}

}  // namespace

NodePageEnd page_nodes(Link& link, const Collection& collection, const NodeRange& range,
                       NodeLister& lister) {
  const Reading reading{&link, collection, Order::asc};
  const auto prefix = collection.layout->shape().spelling_of(range.prefix);
  NodeFinder finder{reading, prefix};
  if (range.after && !finder.start_past(*range.after)) {
    throw bad_field("after", "must be the last of an earlier reply");
  }
  const auto stop_at = Clock::now() + link.time_left() / 2;
  NodePageEnd end;
  std::size_t listed = 0;
  std::size_t unlisted = 0;
  while (true) {
    const auto expected = range.limit + 1 - listed + unlisted;
    const auto entries = finder.next(std::min(expected, nodes_that_fit(collection)));
    if (entries.empty()) return end;
    if (end.last && (unlisted >= unlisted_nodes_per_page || Clock::now() > stop_at)) {
      return {end.last, true};
    }
    lister.look_at(nodes_with_prefix(entries, prefix));
    for (std::size_t number = 0; const auto& entry : entries) {
      const auto& node = entry.location.node;
      const bool has_prefix = node.starts_with(prefix);
      if (has_prefix && lister.is_listed(number)) {
        if (listed == range.limit || !lister.try_add(number)) return {end.last, true};
        ++listed;
      } else {
        ++unlisted;
      }
      if (has_prefix) ++number;
      end.last = node;
    }
  }
}

void visit_nodes(Link& link, const Collection& collection, const std::string& given_prefix,
                 const std::function<void(std::span<const std::string_view>)>& visit) {
  const auto prefix = collection.layout->shape().spelling_of(given_prefix);
  const Reading reading{&link, collection, Order::asc};
  NodeFinder finder{reading, prefix};
  while (true) {
    const auto entries = finder.next(nodes_that_fit(collection));
    if (entries.empty()) return;
    visit(nodes_with_prefix(entries, prefix));
  }
}

}  // namespace riffle::store
