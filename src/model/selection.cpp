#include "riffle/model/selection.hpp"

#include <functional>
#include <iterator>
#include <map>
#include <set>

#include "riffle/base/error.hpp"
#include "riffle/model/definition.hpp"

namespace riffle {
namespace {

/// Those that follow `past` in storage order or against it, spelt as rows have them.
Nodes in_order(const Nodes& nodes, const LabelTable& labels, std::optional<std::string_view> past,
               Order order) {
  const auto start = past ? std::optional{labels.key_of(*past)} : std::nullopt;
  std::map<std::string, std::string> by_key;
  for (const auto& given : nodes) {
    auto node = labels.spelling_of(given);
    auto key = labels.key_of(node);
    if (!start || (order == Order::asc ? key > *start : key < *start))
      by_key.emplace(std::move(key), std::move(node));
  }
  Nodes ordered;
  ordered.reserve(by_key.size());
  for (auto& [key, node] : by_key) ordered.push_back(std::move(node));
  if (order == Order::desc) std::ranges::reverse(ordered);
  return ordered;
}

}  // namespace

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
    if (!is_narrowed()) {
      spans.push_back({node, window()});
      continue;
    }
    for (const auto times : selector.times_of(node)) spans.push_back({node, times});
  }
  return spans;
}

Windows Selection::times_in_scope(std::string_view node, NodeLabels own, Window within) const {
  if (!scope) return {within};
  return scope->times_of(node, labels && labels->ignores_case(), own, within);
}

Windows Selection::passing_times(std::string_view node, NodeLabels own, Window within) const {
  if (!scope && match) return match->times_of(node, own, within);
  auto in_scope = times_in_scope(node, own, within);
  if (!match) return in_scope;
  Windows times;
  for (const auto span : in_scope)
    std::ranges::copy(match->times_of(node, own, span), std::back_inserter(times));
  return times;
}

std::size_t Selection::match_bytes_of(std::string_view node) const {
  const auto rounds_of = [](const Match* tests) { return tests == nullptr ? 0 : tests->rounds(); };
  const auto rounds = rounds_of(match.get()) + rounds_of(match_of_scope());
  return rounds == 0 ? 0 : rounds * (node.size() + labels->find(node).bytes().size());
}

std::string Selection::range_prefix() const {
  auto asked = prefix.value_or("");
  if (!scope) return asked;
  const auto common = labels->spelling_of(scope->common_prefix());
  return asked.starts_with(common) ? asked : common;
}

std::vector<std::string> Selection::part_prefixes() const {
  const auto asked = prefix.value_or("");
  if (!scope || scope->terms().prefixes.empty()) return {asked};
  std::vector<std::string> parts;
  for (const auto& given : scope->terms().prefixes) {
    auto own = labels->spelling_of(given);
    if (asked.starts_with(own)) return {asked};
    if (own.starts_with(asked)) parts.push_back(std::move(own));
  }
  return parts;
}

std::span<const Label> Selection::needs_one_of() const {
  const auto* tests = match_of_scope() != nullptr ? match_of_scope() : match.get();
  return tests == nullptr ? std::span<const Label>{} : tests->needs_one_of();
}

bool Selection::has_known_nodes() const {
  if (nodes) return false;
  return (match && match->needs_label()) || match_of_scope() != nullptr ||
         (scope && !scope->terms().nodes.empty());
}

Nodes Selection::known_nodes(std::optional<std::string_view> past, Order order, std::size_t most,
                             JobContext& job) const {
  Nodes found;
  const auto add = [&](const LabelTable::Entry& entry) {
    if (has_prefix(entry.node) && !passing_times(entry.node, entry.labels, window()).empty())
      found.emplace_back(entry.node);
    return found.size() < most;
  };
  if (!scope || scope->terms().nodes.empty()) {
    labels->visit({past, order, needs_one_of()}, job, add);
    return found;
  }
  for (const auto& node : in_order(scope->terms().nodes, *labels, past, order)) {
    if (!add({.node = node, .labels = labels->find(node)})) break;
  }
  return found;
}

std::optional<Nodes> Selection::few_known_nodes(JobContext& job) const {
  constexpr std::size_t few = 1'000;
  if (!has_known_nodes()) return std::nullopt;
  auto found = known_nodes(std::nullopt, Order::asc, few + 1, job);
  return found.size() <= few ? std::optional{std::move(found)} : std::nullopt;
}

std::span<const std::string> Selection::named_nodes() const {
  static const Nodes unnamed{std::string{unnamed_node}};
  return nodes ? *nodes : unnamed;
}

void Selector::turn_to(std::string_view node) {
  if (node_ == node) return;
  node_ = node;
  const auto labels = selection_.tests_labels() ? finder_.find(node) : NodeLabels{};
  times_in_scope_ = selection_.times_in_scope(node, labels, {});
  times_.clear();
  const auto window = selection_.window();
  if (selection_.has_prefix(node) && !window.empty() && !times_in_scope_.empty())
    times_ = selection_.passing_times(node, labels, window);
}

const Windows& Selector::times_of(std::string_view node) {
  turn_to(node);
  return times_;
}

bool Selector::is_in_scope(std::string_view node, Window times) {
  if (!selection_.scope) return true;
  turn_to(node);
  const auto span = first_ending_after(times_in_scope_, times.from);
  return span != times_in_scope_.end() && span->covers(times);
}

bool Selector::is_in_scope(std::string_view node) {
  if (!selection_.scope) return true;
  turn_to(node);
  return !times_in_scope_.empty();
}

/// Whether some of the times lie outside the scope, and the node would pass without its labels.
bool Selector::passes_hidden(std::string_view node, Window times) {
  return !is_in_scope(node, times) &&
         (!selection_.match || !selection_.match->times_of(node, {}, times).empty());
}

}  // namespace riffle
