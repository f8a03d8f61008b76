#include "riffle/api/http/influx/overwrites.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::api::http {
namespace {

/// What the points of one node and millisecond have set so far. It views their fields.
class MergedFields {
public:
  /// Adds the point, or else returns why it fails.
  std::optional<Error> add(const engine::Put::Item& point, PointTime time) {
    const bson::View fields{point.report.data};
    for (const auto& field : fields) {
      const auto found = values_.find(field.key());
      if (found == values_.end() || found->second.bytes == field.bytes()) continue;
      if (const auto line = found->second.line_with_time_other_than(time))
        return overwrite_error(field.key(), *line);
    }
    for (const auto& field : fields) {
      auto& value =
          values_.try_emplace(field.key(), Value{.time = time, .line = point.index}).first->second;
      value.bytes = field.bytes();
      if (time != value.time) value.line_of_other_time = point.index;
    }
    return std::nullopt;
  }

private:
  struct Value {
    /// The field as it was last set, with its type.
    std::string_view bytes;
    /// The time and the line of the first point that has the field.
    PointTime time;
    std::size_t line = 0;
    /// Set once a point with another time has repeated the value.
    std::optional<std::size_t> line_of_other_time;

    std::optional<std::size_t> line_with_time_other_than(PointTime other) const {
      return other == time ? line_of_other_time : line;
    }
  };

  static Error overwrite_error(std::string_view field, std::size_t line) {
    return {Code::bad_request,
            fmt::format("it would overwrite the field {} of line {}, which has another timestamp "
                        "in the same millisecond; a node keeps one value of a field for each "
                        "millisecond",
                        cite(field), line)};
  }

  boost::unordered_flat_map<std::string_view, Value> values_;
};

/// For each node and millisecond, the places of its items, in order.
auto group_by_report(std::span<const engine::Put::Item> items) {
  boost::unordered_flat_map<std::pair<std::string_view, Duration::rep>,
                            boost::container::small_vector<std::size_t, 1>>
      groups;
  groups.reserve(items.size());
  for (std::size_t place = 0; place < items.size(); ++place) {
    const auto& report = items[place].report;
    groups[{report.node, epoch_milliseconds(report.time)}].push_back(place);
  }
  return groups;
}

}  // namespace

std::vector<engine::Put::Failure> remove_overwriting(std::vector<engine::Put::Item>& items,
                                                     std::span<const PointTime> times) {
  const auto is_whole_millisecond = [](PointTime time) {
    return std::chrono::floor<Duration>(time) == time;
  };
  if (std::ranges::all_of(times, is_whole_millisecond)) return {};

  std::vector<engine::Put::Failure> failures;
  boost::unordered_flat_set<std::size_t> failed_lines;
  for (const auto& [report, places] : group_by_report(items)) {
    if (places.size() == 1) continue;
    MergedFields merged;
    for (const auto place : places) {
      auto error = merged.add(items[place], times[place]);
      if (!error) continue;
      failures.push_back({items[place].index, std::move(*error)});
      failed_lines.insert(items[place].index);
    }
  }
  std::erase_if(items, [&](const auto& item) { return failed_lines.contains(item.index); });
  return failures;
}

}  // namespace riffle::api::http
