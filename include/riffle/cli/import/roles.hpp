#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/cli/import/columns.hpp"
#include "riffle/cli/import/settings.hpp"

namespace riffle::cli {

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
  /// On a choice that may be wrong.
  std::optional<std::string> advice;

  bool has(std::string_view column) const;
};

/// Throws an Error that lists the candidates, where the choice is not plain. `nested` are the
/// paths inside JSON rows, which are offered but never taken unasked.
Roles choose_roles(std::span<const Column> columns, std::span<const Column> nested,
                   const ReadSettings& settings, bool is_export);

}  // namespace riffle::cli
