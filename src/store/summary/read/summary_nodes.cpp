#include "riffle/store/summary/read/summary_nodes.hpp"

#include <algorithm>
#include <utility>

#include "riffle/codec/bson_view.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/read/node_pages.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/stored_day.hpp"

namespace riffle::store {
namespace {

// MongoDB answers this by skipping through the index from one node to the next.
void add_summarised_nodes(Link& link, const std::string& companion, std::string_view prefix,
                          Nodes& nodes) {
  using bson::object;
  const auto [low, high] = bounds_of_text("node", prefix);
  const auto pipeline =
      bson::array(object("$match", KeyBounds{low, high}.filter()),
                  object("$sort", object("node", 1)), object("$group", object(id_field, "$node")));
  link.aggregate(companion, pipeline, {}, [&nodes](bson::View group) {
    nodes.emplace_back(group.text(id_field));
    return true;
  });
}

/// Nothing for a node that the layout cannot have, as that of a put which was refused.
std::optional<bson::Document> place_of(const Layout& layout, std::string_view node) try {
  auto range = layout.range_of(node, {});
  return range ? std::optional{std::move(range->low)} : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

/// Without repeats.
Nodes in_storage_order(const Layout& layout, Nodes nodes) {
  std::vector<std::pair<bson::Document, std::string>> placed;
  for (auto& node : std::exchange(nodes, {})) {
    if (auto place = place_of(layout, node))
      placed.emplace_back(std::move(*place), std::move(node));
  }
  std::ranges::sort(placed, [](const auto& a, const auto& b) {
    return std::is_lt(bson::compare(a.first.view(), b.first.view()));
  });
  for (auto& [place, node] : placed) {
    if (nodes.empty() || nodes.back() != node) nodes.push_back(std::move(node));
  }
  return nodes;
}

/// Whether one node comes before another in storage order.
auto order_of_nodes(const Layout& layout) {
  return [&layout](const std::string& a, const std::string& b) {
    return std::is_lt(
        bson::compare(layout.range_of(a, {})->low.view(), layout.range_of(b, {})->low.view()));
  };
}

/// What all nodes from one to another begin with. Integers are not ordered as text, and in keys a
/// dot sorts as a `%`.
std::string common_prefix(const Shape& shape, const std::string& first, const std::string& last) {
  if (shape.node_type == NodeType::integer) return "";
  const std::string common{first.begin(), std::ranges::mismatch(first, last).in1};
  const auto is_plain = [](unsigned char byte) { return byte != '%' && byte < 0x80; };
  return {common.begin(), std::ranges::find_if_not(common, is_plain)};
}

/// Those in the stretch of storage order that a page covers.
Nodes summarised_nodes_of(Link& link, const Collection& collection, const NodeRange& range,
                          const NodePageEnd& end) {
  const auto& layout = *collection.layout;
  const auto prefix = layout.shape().spelling_of(range.prefix);
  const auto narrowest =
      range.after && end.has_next ? common_prefix(layout.shape(), *range.after, *end.last) : "";
  Nodes nodes;
  add_summarised_nodes(link, collection.definition->companion,
                       narrowest.starts_with(prefix) ? narrowest : prefix, nodes);
  nodes = in_storage_order(layout, std::move(nodes));
  const auto precedes = order_of_nodes(layout);
  if (end.has_next) nodes.erase(std::ranges::upper_bound(nodes, *end.last, precedes), nodes.end());
  if (range.after)
    nodes.erase(nodes.begin(), std::ranges::upper_bound(nodes, *range.after, precedes));
  return nodes;
}

std::optional<Instant> start_of_last_final_slot(Link& link, const Collection& collection,
                                                const std::string& node) {
  const NodeWindow times{node, collection.policy().stored_final_times()};
  const auto options = bson::object("sort", bson::object("day", -1), "hint", node_index,
                                    "batchSize", 2, "projection", projection_of_slots());
  std::optional<Instant> start;
  link.find(collection.definition->companion, filter_of_days({&times, 1}), options,
            [&](bson::View stored) {
              const auto day = StoredDay::decode(stored);
              const auto final = day.final_slots(times.window);
              for (const auto slot : day.summary.slots_in(day.summary.times())) {
                if (final[slot]) start = day.summary.times_of(slot).from;
              }
              return !start;
            });
  return start;
}

}  // namespace

void add_nodes_of_final_slots(Link& link, const Collection& collection, const NodeQuery& query,
                              NodePage& page) {
  const auto precedes = order_of_nodes(*collection.layout);
  auto& entries = page.entries;
  for (const auto& node : summarised_nodes_of(link, collection, query.range, page.end)) {
    if (page.with_reports.contains(node)) continue;
    const auto place = std::ranges::upper_bound(entries, node, precedes, &NodePage::Entry::node);
    if (std::cmp_greater(place - entries.begin(), query.range.limit)) break;
    const auto time = start_of_last_final_slot(link, collection, node);
    if (!time || (query.silent_since && time >= query.silent_since)) continue;
    if (collection.policy().are_summaries_set_aside) {
      page.warning = set_aside_warning;
      break;
    }
    entries.insert(place, {node, time});
    if (!page.end.last || precedes(*page.end.last, node)) page.end.last = node;
  }
  if (entries.size() > query.range.limit) {
    entries.resize(query.range.limit);
    page.end = {entries.back().node, true};
  }
}

Nodes selected_nodes(Link& link, const Collection& collection, const SummaryUse& use,
                     const Selection& selection) {
  const auto& layout = *collection.layout;
  if (!layout.has_nodes()) return {""};
  if (selection.nodes) return *layout.shape().spelling_of(selection).nodes;

  const auto prefix = layout.shape().spelling_of(selection.prefix.value_or(""));
  const auto& definition = *collection.definition;
  auto nodes = use.own_writes != nullptr ? use.own_writes->nodes_with_prefix(prefix) : std::nullopt;
  if (!nodes) {
    visit_nodes(link, collection, prefix, [&all = nodes.emplace()](auto some) {
      all.insert(all.end(), some.begin(), some.end());
    });
  }
  add_summarised_nodes(link, definition.companion, prefix, *nodes);
  return in_storage_order(layout, std::move(*nodes));
}

std::vector<NodeWindow> ranges_of(std::span<const std::string> nodes, Window times) {
  std::vector<NodeWindow> ranges;
  ranges.reserve(nodes.size());
  for (const auto& node : nodes) ranges.push_back({node, times});
  return ranges;
}

}  // namespace riffle::store
