#include "riffle/store/read/count.hpp"

#include <algorithm>

#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

std::int64_t count_in_mongodb(Link& link, const Collection& collection,
                              const Selection& selection) {
  std::int64_t total = 0;
  std::vector<SideCall<std::int64_t>> calls;
  auto commands = ranges_by_command(link, *collection.layout, selection);
  for (auto& ranges : commands) {
    const auto count = [collection, ranges = std::move(ranges)](Link& own) {
      return collection.layout->count(own, collection, ranges);
    };
    auto call = commands.size() > 1 ? SideCall<std::int64_t>::try_start(link, count) : std::nullopt;
    if (call) {
      calls.push_back(std::move(*call));
    } else {
      total += count(link);
    }
  }
  for (auto& call : calls) total += call.get(link.job());
  return total;
}

}  // namespace

std::int64_t count_rows(Link& link, const Collection& collection, const Selection& selection) {
  const bool has_known_ranges =
      selection.nodes || (!selection.prefix && !collection.layout->has_nodes());
  if (has_known_ranges && selection.where.empty()) {
    return count_in_mongodb(link, collection, selection);
  }
  auto stream = RowStream::node_by_node(link, collection, selection);
  std::int64_t total = 0;
  while (stream.next_row() != nullptr) ++total;
  return total;
}

std::vector<std::vector<KeyRange>> ranges_by_command(Link& link, const Layout& layout,
                                                     const Selection& selection) {
  layout.check_node_given(selection.nodes.has_value());
  std::vector<KeyRange> ranges;
  if (!selection.nodes && !selection.window().empty()) {
    ranges.push_back(layout.range_of_all(selection.window()));
  }
  for (const auto& node : selection.nodes.value_or(Nodes{})) {
    if (auto range = layout.range_of(node, selection.window())) ranges.push_back(std::move(*range));
  }
  const auto most = ranges.size() > 1 ? layout.ranges_in_command(link) : 1;
  std::vector<std::vector<KeyRange>> commands;
  for (auto& range : ranges) {
    // Bounds that round to one key would leave a filter with nothing to end it.
    if (range.low == range.high) continue;
    if (commands.empty() || commands.back().size() == most) commands.emplace_back();
    commands.back().push_back(std::move(range));
  }
  return commands;
}

}  // namespace riffle::store
