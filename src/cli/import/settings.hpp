#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/import/table/column_type.hpp"
#include "riffle/base/zone.hpp"

namespace riffle::cli {

/// What the user has said about how to read an import's input.
struct ReadSettings {
  std::optional<std::string> node;
  std::optional<std::string> node_column;
  /// Several are joined with spaces, as a date and a time of day.
  std::vector<std::string> time_columns;
  std::optional<std::string> time_format;
  /// Each row's time is that of its arrival.
  bool is_timed_now = false;
  /// From `--tz`. Without it, a zone in the name of the time column counts, and then `usual_zone`.
  std::optional<Zone> zone;
  Zone usual_zone;
  /// Of a long table, which has one reading a row. Both or neither are given.
  std::optional<std::string> name_column;
  std::optional<std::string> value_column;
  /// Each is `OLD=NEW`.
  std::vector<std::string> renames;
  std::vector<std::string> drops;
  std::vector<std::string> texts;
  /// Columns of text in which a cell such as `NA` is a value too.
  std::vector<std::string> verbatims;
  std::vector<std::string> numbers;
  /// Further spellings of "no value".
  std::vector<std::string> nulls;

  // For a table.

  std::optional<DecimalMark> decimal;
  /// A space stands for any run of blanks.
  std::optional<char> delimiter;
  std::optional<std::size_t> header_line;
  std::optional<std::size_t> data_line;
  /// The names of the columns, in place of a header's.
  std::vector<std::string> columns;

  /// Its rows may be all words. So none is taken for units, or for a title above the header.
  bool has_labels = false;
  /// In JSON, the path of the array that holds the rows.
  std::optional<std::string> rows;

  bool describes_table() const { return delimiter || header_line || data_line || !columns.empty(); }
};

/// The options of `import` that say how its input is read.
class ReadOptions {
public:
  void declare(Options& options);
  /// In place of that, those that suit a table of labels.
  void declare_for_labels(Options& options);

  /// Without the zones. Throws a UsageError for options that can't be used, or not together.
  ReadSettings settings() const;

private:
  void declare_roles(Options& options);
  void declare_values(Options& options);
  void declare_layout(Options& options);

  ReadSettings given_;
  std::optional<std::string> time_;
  std::optional<std::string> decimal_;
  std::optional<std::string> delimiter_;
  std::optional<std::string> columns_;
};

}  // namespace riffle::cli
