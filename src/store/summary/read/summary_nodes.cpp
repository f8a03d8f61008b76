#include "riffle/store/summary/read/summary_nodes.hpp"

#include <algorithm>
#include <utility>

#include "riffle/codec/bson_order.hpp"
#include "riffle/store/layout/fields/node_field.hpp"
#include "riffle/store/read/node_pages.hpp"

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

}  // namespace

Nodes selected_nodes(Link& link, const Collection& collection, const SummaryUse& use,
                     const Selection& selection) {
  const auto& layout = *collection.layout;
  if (!layout.has_nodes()) return {""};
  if (selection.nodes) return *layout.shape().spelling_of(selection).nodes;

  const auto prefix = layout.shape().spelling_of(selection.prefix.value_or(""));
  const auto& definition = *collection.definition;
  // Reports from before the first summary may still be there, of nodes that have no other.
  const bool has_every_node = use.own_writes != nullptr && !use.reads_expired_rows(collection);
  auto nodes = has_every_node ? use.own_writes->nodes_with_prefix(prefix) : std::nullopt;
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
