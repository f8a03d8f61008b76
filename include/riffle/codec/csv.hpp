#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace riffle::codec {

// How reports are spelled in CSV, by the server and by `riffle export`. A cell is empty for an
// absent field, JSON for anything but a string, and otherwise text.

/// Which text gets an apostrophe before it.
enum class CsvStyle : std::uint8_t {
  /// Text that begins as a formula may, or with an apostrophe.
  lossless,
  /// Only text that a spreadsheet would run.
  plain,
};

inline constexpr std::array<std::string_view, 4> row_columns{"key", "node", "time", "received"};

/// The field that has this heading. A heading has `data.` before a name that would be unsafe or
/// unclear.
std::string_view field_of(std::string_view heading);

/// Appends `text` as it is, in quotes if it needs them.
void append_csv(std::string& out, std::string_view text);
void append_quoted_csv(std::string& out, std::string_view text);

void append_text_cell(std::string& out, std::string_view text, CsvStyle style);

/// The text that a lossless cell stands for.
std::string_view text_of_cell(std::string_view cell);

/// Puts the fields of rows in columns, after the `row_columns`. It starts with a column for each
/// path, and gains one for every new field, so without paths its header and the length of its
/// lines are known only at the end.
class RowTable {
public:
  explicit RowTable(const std::vector<std::string>& paths);

  const std::vector<std::string>& fields() const { return fields_; }

  /// The current row's cell for a field, which is empty and to be filled in. Throws `too_large`
  /// past the columns that a spreadsheet holds.
  std::string& cell(std::string_view field);

  /// Appends the current row's cells, each after a comma, and returns how many there are.
  std::size_t end_row(std::string& line);

  /// Adds empty cells to a line that has so many.
  void pad(std::string& line, std::size_t cells) const { line.append(fields_.size() - cells, ','); }

  std::string header() const;

private:
  std::size_t column_of(std::string_view field);

  std::vector<std::string> fields_;
  std::unordered_map<std::string, std::size_t> columns_;
  std::vector<std::string> cells_;
  /// Rows tend to have their fields in the same order, so this column is tried first.
  std::size_t next_column_ = 0;
};

}  // namespace riffle::codec
