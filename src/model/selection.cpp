#include "riffle/model/selection.hpp"

#include <functional>
#include <set>

#include "riffle/base/error.hpp"
#include "riffle/model/definition.hpp"

namespace riffle {

Window times_across(std::span<const NodeWindow> ranges) {
  auto times = ranges.front().window;
  for (const auto& range : ranges) times = times.joined_with(range.window);
  return times;
}

Selection Selection::resolved(const Shape& shape) const {
  if ((nodes || prefix) && !shape.node_field) {
    const auto* const field = prefix ? "prefix" : "node";
    throw bad_field(match ? "match" : field, "must be left out: this collection has no node field");
  }
  auto result = *this;
  if (prefix) result.prefix = shape.spelling_of(*prefix);
  if (!nodes) return result;
  for (auto& node : *result.nodes) node = shape.spelling_of(node);
  if (nodes->size() > 1) {
    std::set<std::string> seen;
    std::erase_if(*result.nodes, [&seen](const auto& node) { return !seen.insert(node).second; });
  }
  if (are_nodes_sorted) result.sort_nodes();
  return result;
}

Selection Selection::during(Window times) const {
  auto result = *this;
  result.from = times.from;
  result.to = times.to;
  return result;
}

void Selection::sort_nodes() {
  if (nodes) std::ranges::sort(*nodes);
  are_nodes_sorted = true;
}

bool Selection::contains(std::string_view node, Instant time) const {
  const bool is_listed =
      !nodes || (are_nodes_sorted ? std::ranges::binary_search(*nodes, node, std::less{})
                                  : std::ranges::find(*nodes, node) != nodes->end());
  return is_listed && Selector{*this}.passes(node, time);
}

std::vector<NodeWindow> Selection::spans_of(std::span<const std::string> some) const {
  std::vector<NodeWindow> spans;
  spans.reserve(some.size());
  Selector selector{*this};
  for (const auto& node : some) {
    if (!match) {
      spans.push_back({node, window()});
      continue;
    }
    for (const auto times : selector.times_of(node)) spans.push_back({node, times});
  }
  return spans;
}

Nodes Selection::labelled_nodes(std::optional<std::string_view> past, Order order, std::size_t most,
                                JobContext& job) const {
  Nodes found;
  labels->visit({past, order, match->needs_one_of()}, job, [&](const LabelTable::Entry& entry) {
    if (has_prefix(entry.node) && !match->times_of(entry.node, entry.labels, window()).empty())
      found.emplace_back(entry.node);
    return found.size() < most;
  });
  return found;
}

std::optional<Nodes> Selection::few_labelled_nodes(JobContext& job) const {
  constexpr std::size_t few = 1'000;
  if (!is_found_by_labels()) return std::nullopt;
  auto found = labelled_nodes(std::nullopt, Order::asc, few + 1, job);
  return found.size() <= few ? std::optional{std::move(found)} : std::nullopt;
}

std::span<const std::string> Selection::named_nodes() const {
  static const Nodes unnamed{std::string{unnamed_node}};
  return nodes ? *nodes : unnamed;
}

const Windows& Selector::times_of(std::string_view node) {
  if (node_ == node) return times_;
  node_ = node;
  times_.clear();
  const auto window = selection_.window();
  if (!selection_.has_prefix(node) || window.empty()) return times_;
  times_ = selection_.match ? selection_.match->times_of(node, finder_.find(node), window)
                            : Windows{window};
  return times_;
}

}  // namespace riffle
