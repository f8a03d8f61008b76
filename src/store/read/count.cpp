#include "riffle/store/read/count.hpp"

#include <algorithm>

#include "riffle/store/layout/range_commands.hpp"
#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {

std::int64_t count_rows(Link& link, const Collection& collection, const Selection& selection) {
  const auto& layout = *collection.layout;
  const bool has_known_ranges = selection.nodes || (!selection.prefix && !layout.has_nodes());
  if (has_known_ranges && selection.where.empty() && !layout.may_have_copies()) {
    return count_documents(link, collection, filters_of(layout, selection));
  }
  auto stream = RowStream::node_by_node(link, collection, selection);
  std::int64_t total = 0;
  while (stream.next_row() != nullptr) ++total;
  return total;
}

std::vector<bson::Document> filters_of(const Layout& layout, const Selection& selection) {
  layout.check_node_given(selection.nodes.has_value());
  std::vector<bson::Document> filters;
  const auto add = [&](const std::optional<KeyRange>& range) {
    // Bounds that round to one key would leave a filter with nothing to end it.
    if (range && range->low != range->high) filters.push_back(layout.filter_of_reports(*range));
  };
  if (!selection.nodes && !selection.window().empty()) add(layout.range_of_all(selection.window()));
  for (const auto& node : layout.shape().spelling_of(selection).nodes.value_or(Nodes{})) {
    add(layout.range_of(node, selection.window()));
  }
  return filters;
}

std::int64_t count_documents(Link& link, const Collection& collection,
                             std::span<const bson::Document> filters) {
  std::int64_t total = 0;
  std::vector<SideCall<std::int64_t>> calls;
  const auto commands = split_for_commands(link, filters);
  for (const auto some : commands) {
    const auto count = [collection, own_filters = std::vector(some.begin(), some.end())](
                           Link& own) { return count_matches(own, collection, own_filters); };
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

}  // namespace riffle::store
