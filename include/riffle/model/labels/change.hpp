#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/base/job_context.hpp"
#include "riffle/model/labels/node_labels.hpp"

namespace riffle {

/// One change that `label` asks for.
struct LabelChange {
  std::string node;
  /// Each name once, with its new value, or none to remove it.
  std::vector<std::pair<std::string, std::optional<std::string>>> set;
  /// Without this it goes back to the beginning, but may then only add.
  std::optional<Instant> from;
  Instant to = end_of_time;
};

/// Whether a change has made a difference, or why it was refused.
using LabelOutcome = std::variant<bool, Error>;

struct ChangedLabels {
  /// Their texts are those of the former labels and of the changes.
  std::vector<Label> labels;
  /// One for each change.
  std::vector<LabelOutcome> outcomes;
  bool is_changed = false;
  /// A removal has taken the last of some value, so that the node has it at no time.
  bool has_erased = false;
};

/// Applies one node's changes in order. If all of them together would leave its labels as they are,
/// they are a repeat: none is refused, and none makes a difference. Nor does a change without
/// `from` conflict with former labels at times that a change with `from` sets anyway. So a list
/// that has grown can be applied again.
ChangedLabels apply_changes(NodeLabels former, std::span<const LabelChange* const> changes,
                            JobContext& job);

}  // namespace riffle
