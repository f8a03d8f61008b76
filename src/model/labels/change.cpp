#include "riffle/model/labels/change.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle {
namespace {

using LabelList = std::vector<Label>;

Window times_of(const LabelChange& change) { return {change.from.value_or(first_time), change.to}; }

void set_label(LabelList& labels, std::string_view name, const std::optional<std::string>& value,
               Window times) {
  const auto former = std::ranges::equal_range(labels, name, {}, &Label::name);
  boost::container::small_vector<Label, 4> changed;
  const auto add = [&](std::string_view text, Window span) {
    if (span.empty()) return;
    if (!changed.empty() && changed.back().value == text && changed.back().times.to == span.from) {
      changed.back().times.to = span.to;
    } else {
      changed.push_back({name, text, span});
    }
  };
  for (const auto& label : former) add(label.value, label.times.within({.to = times.from}));
  if (value) add(*value, times);
  for (const auto& label : former) add(label.value, label.times.within({.from = times.to}));
  labels.insert(labels.erase(former.begin(), former.end()), changed.begin(), changed.end());
}

LabelList with_change(LabelList labels, const LabelChange& change) {
  for (const auto& [name, value] : change.set) set_label(labels, name, value, times_of(change));
  return labels;
}

void check_only_adds(const LabelList& labels, const LabelChange& change) {
  for (const auto& [name, value] : change.set) {
    for (const auto& label : std::ranges::equal_range(labels, name, {}, &Label::name)) {
      if (label.value == value || !label.times.overlaps(times_of(change))) continue;
      throw Error{Code::conflict,
                  fmt::format("node {} has the label {} as {}; to {} that, give from: \"now\" or "
                              "another time for a move, or 0 for a correction",
                              cite(change.node), cite(name), cite(label.value),
                              value ? "change" : "remove"),
                  "from"};
    }
  }
}

/// As `labels` gives them: the longest times in which the node has some labels, and none changes.
std::size_t count_spans(const LabelList& labels) {
  std::vector<std::pair<Instant, int>> edges;
  for (const auto& label : labels)
    edges.insert(edges.end(), {{label.times.from, 1}, {label.times.to, -1}});
  std::ranges::sort(edges);
  std::size_t spans = 0;
  int open = 0;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    open += edges[i].second;
    if (open > 0 && edges[i].first < edges[i + 1].first) ++spans;
  }
  return spans;
}

void check_label_limits(const LabelList& labels, std::string_view node) {
  const auto check = [node](std::size_t count, std::size_t most, std::string_view what) {
    if (count <= most) return;
    throw Error{
        Code::too_large,
        fmt::format("node {} would have {} {}; the limit is {}", cite(node), count, what, most),
        "set"};
  };
  std::size_t names = 0;
  std::size_t bytes = 0;
  for (std::string_view name; const auto& label : labels) {
    if (std::exchange(name, label.name) != label.name) ++names;
    bytes += label.name.size() + label.value.size();
  }
  check(names, most_label_names, "names of labels");
  check(bytes, node_label_bytes, "bytes of labels");
  if (2 * labels.size() > most_label_spans)
    check(count_spans(labels), most_label_spans, "spans of labels");
}

bool is_repeat(const LabelList& former, std::span<const LabelChange* const> changes,
               JobContext& job) {
  auto labels = former;
  for (const auto* change : changes) {
    labels = with_change(std::move(labels), *change);
    if (labels.size() > most_label_names) job.checkpoint();
  }
  return labels == former;
}

}  // namespace

ChangedLabels apply_changes(NodeLabels former, std::span<const LabelChange* const> changes,
                            JobContext& job) {
  ChangedLabels result{.outcomes = std::vector<LabelOutcome>(changes.size(), false)};
  auto& labels = result.labels;
  for (const auto& label : former) labels.push_back(label);
  if (!labels.empty() && is_repeat(labels, changes, job)) return result;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (labels.size() > most_label_names) job.checkpoint();
    try {
      if (!changes[i]->from) check_only_adds(labels, *changes[i]);
      auto changed = with_change(labels, *changes[i]);
      if (changed == labels) continue;
      check_label_limits(changed, changes[i]->node);
      labels = std::move(changed);
      result.outcomes[i] = result.is_changed = true;
    } catch (const Error& error) {
      result.outcomes[i] = error;
    }
  }
  return result;
}

}  // namespace riffle
