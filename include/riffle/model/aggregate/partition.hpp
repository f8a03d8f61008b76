#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"

namespace riffle {

/// Divides a node's times by its labels, as an aggregate's scope, `match` and `group_by` do. The
/// aggregate must outlive it, and it is for one thread.
class Partition {
public:
  /// Times at which the node passes, and has the same values for `group_by`.
  struct Part {
    Window times;
    LabelValues values;
  };

  explicit Partition(const Aggregate& aggregate)
      : aggregate_(aggregate), finder_(aggregate.selection.labels.get()) {}

  /// In order. They are valid until the next call.
  std::span<const Part> parts_of(std::string_view node, Window within);

  /// For each node, what is to be read of it. A line runs through the times that do not count too,
  /// so that the parts add up to the whole. The nodes must outlive the result.
  std::vector<NodeWindow> ranges_of(std::span<const std::string> nodes);

  /// Those of some parts that have any of these times.
  static std::span<const Part> overlapping(std::span<const Part> parts, Window times);

private:
  const Aggregate& aggregate_;
  LabelTable::Finder finder_;
  std::vector<Part> parts_;
};

}  // namespace riffle
