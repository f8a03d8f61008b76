#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/zone.hpp"

namespace riffle::cli {

/// A column of a table, or a member of JSON rows, with its values in the first rows.
struct Column {
  std::string name;
  std::vector<std::string> samples;
};

/// Whether the user may mean `name` by `given`: padding and letter case aside.
bool is_named(std::string_view name, std::string_view given);

/// The name of the one column that the user means by `given`, if there is one.
std::optional<std::string> find_column(std::span<const Column> columns, std::string_view given);

/// As find_column, but throws a UsageError that names `flag` and lists the columns.
std::string required_column(std::span<const Column> columns, std::string_view given,
                            std::string_view flag);

/// As a message cites them, and not all if they are many.
std::string listed(std::vector<std::string> names);

using ColumnNames = std::vector<std::string>;

ColumnNames names_where(std::span<const Column> columns, auto test) {
  ColumnNames names;
  for (const auto& column : columns) {
    if (test(column)) names.push_back(column.name);
  }
  return names;
}

ColumnNames all_names(std::span<const Column> columns);

/// By its exact name. Null if there is none.
const Column* column_named(std::span<const Column> columns, std::string_view name);

/// Whether most of its samples pass the test.
bool mostly(const Column& column, auto test) {
  const auto passes = [&](const std::string& sample) { return static_cast<bool>(test(sample)); };
  return 2 * std::ranges::count_if(column.samples, passes) > std::ssize(column.samples);
}

// The names that files usually give to columns, in any letter case and with any word separators.

bool is_usual_node_name(std::string_view name);
bool is_usual_time_name(std::string_view name);

// Those of the two ends of a label's span.
bool is_usual_from_name(std::string_view name);
bool is_usual_to_name(std::string_view name);
/// Names such as `id` or `site`, which are as often something else.
bool may_be_node_name(std::string_view name);

// Those of a long table's two columns: what a reading is of, and the reading.
bool is_usual_quantity_name(std::string_view name);
bool is_usual_value_name(std::string_view name);

/// The zone in a column's name, as in `Date Time, GMT-05:00`, `time_utc` or `Time (Europe/Oslo)`.
std::optional<Zone> zone_in_name(std::string_view name);

/// A word such as `EST` in a column's name, which people use for more than one zone.
struct ZoneAbbreviation {
  std::string_view word;
  /// Its commonest meaning. Empty for `LST`, which is any local standard time.
  std::string_view offset;
};
std::optional<ZoneAbbreviation> zone_abbreviation_in(std::string_view name);

}  // namespace riffle::cli
