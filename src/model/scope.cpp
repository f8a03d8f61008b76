#include "riffle/model/scope.hpp"

#include <algorithm>

#include "riffle/base/text.hpp"

namespace riffle {
namespace {

bool precedes_ignoring_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return to_lower_case(c); };
  return std::ranges::lexicographical_compare(a, b, {}, lower, lower);
}

/// Texts that differ only in their case come together, so that one search serves both ways.
void sort_terms(std::vector<std::string>& texts) {
  std::ranges::sort(texts, [](const auto& a, const auto& b) {
    return equal_ignoring_case(a, b) ? a < b : precedes_ignoring_case(a, b);
  });
  texts.erase(std::ranges::unique(texts).begin(), texts.end());
}

}  // namespace

Scope::Scope(Terms terms) : terms_(std::move(terms)) {
  sort_terms(terms_.nodes);
  sort_terms(terms_.prefixes);
  Filter filter;
  for (auto& [name, values] : terms_.labels) {
    sort_terms(values);
    filter.conditions.push_back({name, Relation::in, {values.begin(), values.end()}});
  }
  if (!filter.empty()) match_ = std::make_unique<const Match>(filter);
}

std::string_view Scope::common_prefix() const {
  if (terms_.prefixes.empty()) return {};
  std::string_view common = terms_.prefixes.front();
  for (const auto& prefix : terms_.prefixes)
    common = {common.begin(), std::ranges::mismatch(common, prefix).in1};
  while (!is_utf8(common)) common.remove_suffix(1);
  return common;
}

bool Scope::has_node(std::string_view node, bool ignores_case) const {
  const auto is_same = [ignores_case](std::string_view a, std::string_view b) {
    return ignores_case ? equal_ignoring_case(a, b) : a == b;
  };
  const auto is_node = [&](std::string_view listed) { return is_same(listed, node); };
  const auto begins_it = [&](std::string_view prefix) {
    return is_same(prefix, node.substr(0, prefix.size()));
  };
  const auto& [nodes, prefixes, labels] = terms_;
  return (nodes.empty() ||
          std::ranges::any_of(std::ranges::equal_range(nodes, node, precedes_ignoring_case),
                              is_node)) &&
         (prefixes.empty() || std::ranges::any_of(prefixes, begins_it));
}

Windows Scope::times_of(std::string_view node, bool ignores_case, NodeLabels labels,
                        Window within) const {
  if (within.empty() || !has_node(node, ignores_case)) return {};
  return match_ ? match_->times_of(node, labels, within) : Windows{within};
}

}  // namespace riffle
