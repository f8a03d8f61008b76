#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "riffle/cli/import/roles.hpp"
#include "riffle/cli/import/settings.hpp"
#include "riffle/cli/import/time_parser.hpp"

namespace riffle::cli {

/// One row, as the report that it stands for.
struct Reading {
  std::string node;
  ParsedTime time;
  std::optional<Instant> received;
  /// A JSON object.
  std::string data;
};

/// A row's values in the columns that are not data; empty where it has none.
struct RoleValues {
  std::string node;
  std::string time;
  bool time_is_number = false;
  std::string received;
};

/// What a collection has to be to hold the rows, where their keys show that the default won't do.
struct ShapeHint {
  std::optional<std::string> layout;
  std::optional<std::string> precision;
};

/// What becomes of each column, whatever the format.
class Mapping {
public:
  Mapping(std::span<const Column> columns, const ReadSettings& settings, bool is_export);

  const Roles& roles() const { return roles_; }
  const ShapeHint& hint() const { return hint_; }
  TimeParser& times() { return times_; }
  std::string description() const;

  /// The name that the user's options give to a field. Nothing if it is left out.
  std::optional<std::string_view> renamed(std::string_view name) const;
  /// The same for a column, which is left out too if it has a role.
  std::optional<std::string_view> field_for(std::string_view column) const;
  bool renames_nothing() const { return names_.empty(); }

  /// Fills all of `reading` but its data.
  void address(const RoleValues& values, Reading& reading);

private:
  std::string node_of(const RoleValues& values) const;
  ParsedTime time_of(const RoleValues& values);

  Roles roles_;
  std::optional<std::string> fixed_node_;
  bool is_export_;
  ShapeHint hint_;
  std::map<std::string, std::optional<std::string>, std::less<>> names_;
  TimeParser times_;
  TimeParser arrivals_;
  std::string zone_name_;
};

}  // namespace riffle::cli
