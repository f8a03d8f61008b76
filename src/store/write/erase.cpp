#include "riffle/store/write/erase.hpp"

namespace riffle::store {
namespace {

/// All of them first, so that a bad node is refused before anything is deleted.
std::vector<KeyRange> ranges_to_erase(const Layout& layout, const Selection& selection) {
  layout.check_node_given(selection.nodes.has_value());
  std::vector<KeyRange> ranges;
  if (!selection.nodes && !selection.window().empty()) {
    ranges.push_back(layout.range_of_all(selection.window()));
  }
  for (const auto& node : selection.nodes.value_or(Nodes{})) {
    if (auto range = layout.range_of(node, selection.window())) ranges.push_back(std::move(*range));
  }
  // Bounds that round to one key would leave a filter with nothing to end it.
  std::erase_if(ranges, [](const KeyRange& range) { return range.low == range.high; });
  return ranges;
}

}  // namespace

std::int64_t erase(Link& link, const Collection& collection, const Erasure& erasure) {
  check_writable(collection.listing);
  const auto& layout = *collection.layout;
  const auto ranges = ranges_to_erase(layout, erasure.selection);
  if (erasure.dry_run) return layout.count(link, collection, ranges);
  return layout.erase(link, collection, ranges);
}

}  // namespace riffle::store
