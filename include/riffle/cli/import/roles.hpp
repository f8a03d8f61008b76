#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/cli/import/settings.hpp"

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

/// Which columns are not data.
struct Roles {
  /// Nothing if `--node` gives the node.
  std::optional<std::string> node;
  /// None if the time is that of arrival.
  std::vector<std::string> time;
  std::optional<std::string> received;
  /// Those that the source collection's layout added.
  std::vector<std::string> ignored;
  /// In a long table, what each row's one reading is called, and its value.
  std::optional<std::string> name;
  std::optional<std::string> value;

  bool has(std::string_view column) const;
};

/// Throws an Error that lists the candidates, where the choice is not plain. `nested` are the
/// paths inside JSON rows, which are offered but never taken unasked.
Roles choose_roles(std::span<const Column> columns, std::span<const Column> nested,
                   const ReadSettings& settings, bool is_export);

}  // namespace riffle::cli
