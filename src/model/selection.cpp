#include "riffle/model/selection.hpp"

#include <functional>
#include <set>

#include "riffle/base/error.hpp"
#include "riffle/model/definition.hpp"

namespace riffle {

std::vector<Window> united(std::vector<Window> windows) {
  std::erase_if(windows, std::mem_fn(&Window::empty));
  std::ranges::sort(windows, {}, &Window::from);
  std::vector<Window> result;
  for (const auto& window : windows) {
    if (result.empty() || result.back().to < window.from) result.push_back(window);
    result.back().to = std::max(result.back().to, window.to);
  }
  return result;
}

Selection Selection::resolved(const Shape& shape) const {
  if ((nodes || prefix) && !shape.node_field) {
    throw bad_field(prefix ? "prefix" : "node",
                    "must be left out: this collection has no node field");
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
  if (!passes(node, time)) return false;
  if (!nodes) return true;
  return are_nodes_sorted ? std::ranges::binary_search(*nodes, node, std::less{})
                          : std::ranges::find(*nodes, node) != nodes->end();
}

std::vector<NodeWindow> Selection::spans_of(std::span<const std::string> some) const {
  std::vector<NodeWindow> spans;
  spans.reserve(some.size());
  for (const auto& node : some) spans.push_back({node, window()});
  return spans;
}

std::span<const std::string> Selection::named_nodes() const {
  static const Nodes unnamed{std::string{unnamed_node}};
  return nodes ? *nodes : unnamed;
}

}  // namespace riffle
