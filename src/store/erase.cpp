#include "riffle/store/erase.hpp"

#include "riffle/store/aggregate/aggregate.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/summary_nodes.hpp"
#include "store/read/count.hpp"
#include "store/storage/range_commands.hpp"
#include "store/summary/erase_archived.hpp"
#include "store/summary/erase_slots.hpp"

namespace riffle::store {
namespace {

void check_can_erase(Link& link, const Collection& collection) {
  collection.check_writable();
  collection.storage().check_can_erase(link, collection);
}

/// What the archive has of these times would come back once it was applied.
void check_none_set_aside(const Collection& collection, Window times, std::string_view field) {
  const auto& policy = collection.policy();
  if (times.overlaps(policy.set_aside_archive()))
    throw set_aside_conflict(field, policy.archive_edge.before);
}

std::int64_t erase_matches(Link& link, const Collection& collection,
                           std::span<const bson::Document> filters, bool dry_run) {
  if (dry_run) return count_documents(link, collection, filters).rows;
  std::int64_t total = 0;
  for (const auto some : split_for_commands(link, filters)) {
    total += delete_matches(link, collection, some);
  }
  return total;
}

/// Reports may move between the archive and their documents meanwhile, in either direction. So the
/// archive has a turn both before and after the documents.
std::int64_t erase_reports(Link& link, const Collection& collection,
                           std::span<const bson::Document> filters, const ArchiveErasure& erasure) {
  auto before = erase_archived(link, collection, erasure);
  while (true) {
    const auto documents = erase_matches(link, collection, filters, erasure.dry_run);
    const auto after = erase_archived(link, collection, erasure);
    if (!erasure.dry_run) return before + documents + after;
    if (std::exchange(before, after) == after) return documents + after;
  }
}

/// The selected times, so many at once as suit one command. Those that are alike come together.
std::vector<std::vector<NodeWindow>> parts_of(const Selection& selection, bool is_of_all) {
  constexpr std::size_t most_ranges = 1'000;
  auto spans = selection.spans_of(selection.named_nodes());
  std::ranges::sort(spans, {}, [](const NodeWindow& span) {
    return std::tuple{span.window != Window{}, span.window.from, span.window.to, span.node};
  });
  std::vector<std::vector<NodeWindow>> parts;
  const auto is_whole = [=](const NodeWindow& span) {
    return is_of_all && span.window == Window{};
  };
  for (const auto& span : spans) {
    if (parts.empty() || parts.back().size() == most_ranges ||
        is_whole(parts.back().front()) != is_whole(span))
      parts.emplace_back();
    parts.back().push_back(span);
  }
  return parts;
}

Nodes nodes_of(std::span<const NodeWindow> ranges) {
  Nodes nodes;
  nodes.reserve(ranges.size());
  for (const auto& range : ranges) nodes.emplace_back(range.node);
  return nodes;
}

}  // namespace

Nodes nodes_to_erase(Link& link, const Collection& collection, const Selection& selection) {
  auto stream = collection.policy().summaries
                    ? nodes_with_summaries(link, collection, SummaryTrust::final_only(), selection)
                    : NodeStream{link, collection, selection};
  Nodes nodes;
  while (const auto* batch = stream.next()) {
    nodes.insert(nodes.end(), batch->nodes.begin(), batch->nodes.end());
    link.job().reserve_result(nodes.capacity() * 2 * sizeof(std::string));
  }
  return nodes;
}

Erased erase(Link& link, const Collection& collection, const Erasure& erasure) {
  check_can_erase(link, collection);
  const auto& layout = *collection.layout;
  const auto selection = erasure.selection.resolved(layout.shape());
  layout.check_node_given(selection.nodes.has_value());
  const auto parts = parts_of(selection, erasure.all);
  const auto is_whole = [&](std::span<const NodeWindow> ranges) {
    return erasure.all && ranges.front().window == Window{};
  };
  // Nothing is deleted unless all can be.
  for (const auto& ranges : parts) {
    for (const auto& range : ranges) {
      if (!is_whole(ranges)) check_none_set_aside(collection, range.window, "from");
    }
    check_cuts_no_slot(link, collection, ranges, selection.window());
  }
  Erased erased;
  for (const auto& ranges : parts) {
    const auto filters = is_whole(ranges) ? layout.filters_of_nodes(nodes_of(ranges))
                                          : filters_of(layout, ranges, layout.form_filter());
    erased.documents += erase_reports(link, collection, filters, {ranges, {}, erasure.dry_run});
    erased.final_slots += erase_final_slots(link, collection, ranges, erasure.dry_run);
    if (is_whole(ranges))
      erased.final_slots += erase_unused_slots(link, collection, ranges, erasure.dry_run);
  }
  if (!std::ranges::all_of(parts, is_whole) &&
      has_slots_set_aside(link, collection, selection, selection.window()))
    erased.warning = set_aside_warning;
  return erased;
}

Erased erase_by_key(Link& link, const Collection& collection, const Selection& selection,
                    std::string_view key, bool dry_run) {
  check_can_erase(link, collection);
  const auto& layout = *collection.layout;
  const auto report = find_by_key(link, collection, selection, key);
  check_none_set_aside(collection, {.from = report ? report->location.time : first_time}, "key");
  if (!report) return {};
  const auto filter = layout.filter_of_report(report->document);
  const auto& [node, time, flaw] = report->location;
  const NodeWindow range{node,
                         flaw == Flaw::none ? Window{time, time + Duration{1}} : Window::none()};
  check_cuts_no_slot(link, collection, {&range, 1}, range.window);
  const Erased erased{
      erase_reports(link, collection, {&filter, 1}, {{&range, 1}, report->document, dry_run}),
      erase_final_slots(link, collection, {&range, 1}, dry_run)};
  if (erased.documents > 0 || !collection.storage().may_have_copies ||
      !collection.storage().find(link, collection, key))
    return erased;
  throw Error{Code::unsupported,
              "this report is stored without an _id, so delete it with node, from and to", "key"};
}

}  // namespace riffle::store
