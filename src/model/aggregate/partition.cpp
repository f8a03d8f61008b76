#include "riffle/model/aggregate/partition.hpp"

#include <algorithm>

namespace riffle {

std::span<const Partition::Part> Partition::parts_of(std::string_view node, Window within) {
  parts_.clear();
  const auto labels = finder_.find(node);
  const auto add = [this](Window times, const LabelValues& values) {
    parts_.push_back({times, values});
  };
  for (const auto times : aggregate_.selection.passing_times(node, labels, within))
    labels.for_each_span(aggregate_.group_by, times, add);
  return parts_;
}

std::vector<NodeWindow> Partition::ranges_of(std::span<const std::string> nodes) {
  std::vector<NodeWindow> ranges;
  ranges.reserve(nodes.size());
  for (const auto& node : nodes) {
    auto times = aggregate_.selection.window();
    if (aggregate_.selection.is_narrowed()) {
      const auto parts = parts_of(node, times);
      if (parts.empty()) {
        times.to = times.from;
      } else if (!aggregate_.needs_line()) {
        times = parts.front().times.joined_with(parts.back().times);
      }
    }
    ranges.push_back({node, times});
  }
  return ranges;
}

std::span<const Partition::Part> Partition::overlapping(std::span<const Part> parts, Window times) {
  const auto first =
      std::ranges::partition_point(parts, [&](auto& part) { return part.times.to <= times.from; });
  const auto begins_in_time = [&](const Part& part) { return part.times.from < times.to; };
  return {first, std::partition_point(first, parts.end(), begins_in_time)};
}

}  // namespace riffle
