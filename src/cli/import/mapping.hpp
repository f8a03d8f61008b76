#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/columns.hpp"
#include "cli/import/settings.hpp"
#include "cli/import/source.hpp"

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

/// A row's values in the columns that are not data; empty where it has none.
struct RoleValues {
  std::string node;
  std::string time;
  bool time_is_number = false;
  std::string received;
  std::string name;
  /// Of an exported row.
  std::string key;
};

/// For each column that `--rename` or `--drop` names: its new name, or nothing.
using NewNames = std::map<std::string, std::optional<std::string>, std::less<>>;

NewNames new_names(std::span<const Column> columns, const ReadSettings& settings);

/// What becomes of each column, whatever the format.
class Mapping {
public:
  Mapping(std::span<const Column> columns, std::span<const Column> nested,
          const ReadSettings& settings, bool is_export);

  const Roles& roles() const { return roles_; }
  /// What it has found out. A source adds its own.
  const Findings& findings() const { return findings_; }

  /// The name that the user's options give to a field. Nothing if it is left out.
  std::optional<std::string_view> renamed(std::string_view name) const;
  /// The same for a column, which is left out too if it has a role, or if the table is long.
  std::optional<std::string_view> field_for(std::string_view column) const;
  bool renames_nothing() const { return names_.empty(); }

  /// Whether `--null` names this text, or this number in another spelling.
  bool is_null(std::string_view text) const;

  /// Learns from a row's time, before any row is read.
  void observe(const RoleValues& values, std::size_t line);
  /// Throws if the times that were observed can be read in two ways.
  void conclude() const;
  /// Throws if some were observed, and none of them can be read.
  void check_some_time_fits() const;

  /// Fills all of `parsed` but its data.
  void address(const RoleValues& values, ParsedRow& parsed);

private:
  void describe(std::span<const Column> columns, const ReadSettings& settings);
  bool is_timed_by_id() const;
  std::string node_of(const RoleValues& values) const;
  ParsedTime time_of(const RoleValues& values);

  Roles roles_;
  std::optional<std::string> fixed_node_;
  bool is_export_;
  std::vector<std::string> null_texts_;
  std::vector<double> null_numbers_;
  NewNames names_;
  TimeParser times_;
  TimeParser arrivals_;
  Findings findings_;

  /// Nobody has said what the zone is, so it is taken to be UTC.
  bool assumes_utc_;
  bool has_read_a_time_ = false;
  std::optional<Error> first_unread_time_;
};

}  // namespace riffle::cli
