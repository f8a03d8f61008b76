#include "store/read/count.hpp"

#include <algorithm>

#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "store/storage/archive/archive.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {

DocumentCount count_rows(Link& link, const Collection& collection, const Selection& selection) {
  const auto& layout = *collection.layout;
  const bool has_known_ranges = selection.nodes || (!selection.prefix && !layout.has_nodes());
  const bool can_ask = selection.where.empty() && !collection.storage().may_have_copies;
  auto listed = can_ask ? selection.resolved(layout.shape()) : Selection{};
  if (!has_known_ranges) listed.nodes = listed.few_known_nodes(link.job());
  if (can_ask && (has_known_ranges || listed.nodes)) {
    layout.check_node_given(listed.nodes.has_value());
    const auto filters = filters_of(layout, listed.spans_of(listed.named_nodes()));
    std::optional<DocumentCount> count;
    with_archive(link, collection, [&](const Archive* archive) {
      count.reset();
      if (archive != nullptr && archive->times().overlaps(selection.window())) return;
      count = count_documents(link, collection, filters, layout.form_filter());
    });
    if (count) return *count;
  }
  auto stream = RowStream::node_by_node(link, collection, selection);
  std::int64_t total = 0;
  while (stream.next_row() != nullptr) ++total;
  return {total, static_cast<std::int64_t>(stream.take_misfits())};
}

// Ranges that lie close together are read as one.
std::vector<std::uint64_t> count_each(Link& link, const Collection& collection,
                                      std::span<const NodeWindow> ranges) {
  if (ranges.empty()) return {};
  std::vector<NodeWindow> joined;
  for (const auto& [node, times] : ranges) {
    if (joined.empty() || joined.back().node != node ||
        times.from - joined.back().window.to > day_length)
      joined.push_back({node, times});
    joined.back().window.to = times.to;
  }
  auto stream = RowStream::range_by_range(link, collection, std::move(joined));
  const auto* row = stream.next_row();
  std::vector<std::uint64_t> counts;
  for (const auto& [node, times] : ranges) {
    auto& count = counts.emplace_back();
    for (; row != nullptr && row->lies_in({node, {.to = times.to}}); row = stream.next_row()) {
      if (row->location.time >= times.from) ++count;
    }
  }
  return counts;
}

std::vector<bson::Document> filters_of(const Layout& layout, std::span<const NodeWindow> spans,
                                       bson::View also) {
  std::vector<bson::Document> filters;
  for (const auto& span : spans) {
    const auto range = layout.range_for(span);
    // Bounds that round to one key would leave a filter with nothing to end it.
    if (range && range->low != range->high)
      filters.push_back(both(layout.filter_of_range(*range), also));
  }
  return filters;
}

DocumentCount count_documents(Link& link, const Collection& collection,
                              std::span<const bson::Document> filters, bson::View form) {
  DocumentCount total;
  std::vector<SideCall<DocumentCount>> calls;
  const auto commands = split_for_commands(link, filters);
  for (const auto some : commands) {
    const auto count = [collection, own_filters = std::vector(some.begin(), some.end()),
                        own_form = bson::Document{form}](Link& own) {
      return count_matches(own, collection, own_filters, own_form);
    };
    auto call =
        commands.size() > 1 ? SideCall<DocumentCount>::try_start(link, count) : std::nullopt;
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
