#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/buckets.hpp"
#include "riffle/model/aggregate/counter.hpp"
#include "riffle/model/aggregate/during.hpp"
#include "riffle/model/aggregate/function.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

enum class Fill : std::uint8_t { empty, previous, linear };

/// What is filled: a bucket without rows, or each field without a sample in a bucket.
enum class FillBy : std::uint8_t { bucket, field };

enum class Between : std::uint8_t { hold, linear };

/// How samples are joined into a line.
struct LineRules {
  static constexpr Duration usual_gap = std::chrono::days{90};

  Between between = Between::hold;
  std::optional<Duration> max_gap;
  /// No value holds past it.
  Instant now = end_of_time;
  CounterRules counter;

  /// For how long a value holds, and across what gap a straight line runs.
  Duration longest_hold() const { return max_gap.value_or(usual_gap); }
  /// Across what gap `increase` and `delta` join samples.
  Duration longest_step() const { return max_gap.value_or(Window{}.length()); }
};

struct Aggregate {
  Selection selection;
  std::vector<std::string> fields;
  Functions functions;
  std::optional<Buckets> buckets;
  std::optional<During> during;
  /// Needs `buckets`, and both bounds of the selection.
  std::optional<Fill> fill;
  FillBy fill_by = FillBy::field;
  LineRules line;
  bool combine = false;
  /// With `combine`: nodes are pooled for each set of values that they have for these labels.
  std::vector<std::string> group_by;
  /// No summary is to stand in for its rows.
  bool fresh = false;

  bool needs(Input input) const {
    return std::ranges::count(functions, input, &Function::input) > 0;
  }
  bool needs_line() const { return std::ranges::any_of(functions, &Function::is_of_line); }
  bool needs_texts() const { return std::ranges::any_of(functions, &Function::takes_text); }
  bool fills_from_previous() const {
    return fill == Fill::previous && std::ranges::any_of(functions, &Function::can_be_filled);
  }
  /// Whether such a fill can outlast `max_gap` from a sample within the range.
  bool needs_last_times() const {
    return fills_from_previous() && line.longest_hold() < selection.window().length();
  }
  /// Whether it depends on values outside its range.
  bool needs_neighbours() const { return needs_line() || fills_from_previous(); }
  bool goes_by_labels() const { return selection.is_narrowed() || !group_by.empty(); }

  /// The times whose values it can give: its range, and before that those which a fill begins from.
  Window times_given() const {
    auto times = selection.window();
    if (fills_from_previous()) times.from = std::max(times.from - line.longest_hold(), first_time);
    return times;
  }

  /// The times that it can depend on.
  Window reach() const {
    const auto times = selection.window();
    if (!needs_neighbours()) return times;
    if (needs(Input::rise) || (needs(Input::change) && !line.max_gap)) return {};
    return Window{times.from - line.longest_hold(), times.to + line.longest_hold()}.within({});
  }

  Detail detail() const {
    auto most = needs_last_times() ? Detail::stats : Detail::totals;
    for (const auto& function : functions) most = std::max(most, function.detail);
    return most;
  }
  /// Whether the slots of summaries can answer it.
  bool follows_from_stats() const {
    return !fresh && selection.where.empty() && detail() <= Detail::stats;
  }
};

/// The values of a group's labels, one for each name of `group_by`.
using GroupLabels = std::vector<std::optional<std::string>>;

struct Group {
  /// The start of its bucket.
  std::optional<Instant> time;
  std::size_t rows = 0;
  /// One for each of the aggregate's fields.
  std::vector<FieldSummary> fields;
  /// Null without `group_by`.
  std::shared_ptr<const GroupLabels> labels;
};

/// Takes groups by node or by labels, and then by time. The node is absent for combined nodes, and
/// in a collection that has none.
using GroupVisit = std::function<void(std::optional<std::string_view> node, const Group&)>;

}  // namespace riffle
