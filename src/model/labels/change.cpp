#include "riffle/model/labels/change.hpp"

#include <algorithm>
#include <set>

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

bool erases_value(const LabelList& labels, const LabelList& changed, const LabelChange& change) {
  return std::ranges::any_of(change.set, [&](const auto& set) {
    if (set.second) return false;
    const auto values_in = [&set](const LabelList& all) {
      std::set<std::string_view> values;
      for (const auto& label : std::ranges::equal_range(all, set.first, {}, &Label::name))
        values.insert(label.value);
      return values.size();
    };
    return values_in(changed) < values_in(labels);
  });
}

/// The labels without the times that the changes with `from` are about.
LabelList without_dated(LabelList labels, std::span<const LabelChange* const> changes,
                        JobContext& job) {
  for (const auto* change : changes) {
    if (!change->from) continue;
    for (const auto& set : change->set) set_label(labels, set.first, {}, times_of(*change));
    if (labels.size() > most_label_names) job.checkpoint();
  }
  return labels;
}

/// `standing` has the labels that a change without `from` can conflict with, if those are not all.
ChangedLabels apply_in_order(LabelList former, std::optional<LabelList> standing,
                             std::span<const LabelChange* const> changes, JobContext& job) {
  ChangedLabels result{std::move(former), std::vector<LabelOutcome>(changes.size(), false)};
  auto& labels = result.labels;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (labels.size() > most_label_names) job.checkpoint();
    const auto& change = *changes[i];
    try {
      if (!change.from) check_only_adds(standing ? *standing : labels, change);
      auto changed = with_change(labels, change);
      const bool differs = changed != labels;
      if (differs) check_label_limits(changed, change.node);
      if (standing) standing = with_change(std::move(*standing), change);
      result.has_erased |= differs && erases_value(labels, changed, change);
      labels = std::move(changed);
      result.outcomes[i] = differs;
      result.is_changed |= differs;
    } catch (const Error& error) {
      result.outcomes[i] = error;
    }
  }
  return result;
}

}  // namespace

ChangedLabels apply_changes(NodeLabels former, std::span<const LabelChange* const> changes,
                            JobContext& job) {
  LabelList labels;
  for (const auto& label : former) labels.push_back(label);
  if (!labels.empty() && is_repeat(labels, changes, job))
    return {labels, std::vector<LabelOutcome>(changes.size(), false)};
  if (!labels.empty() && changes.size() > 1) {
    auto result = apply_in_order(labels, without_dated(labels, changes, job), changes, job);
    // A change with `from` that has failed does not set its times after all.
    const auto is_past_limit = [](const LabelOutcome& outcome) {
      const auto* const error = std::get_if<Error>(&outcome);
      return error != nullptr && error->code() == Code::too_large;
    };
    if (std::ranges::none_of(result.outcomes, is_past_limit)) return result;
  }
  return apply_in_order(std::move(labels), std::nullopt, changes, job);
}

}  // namespace riffle
