#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "riffle/client/json.hpp"
#include "riffle/codec/csv/cells.hpp"
#include "riffle/codec/json_paths.hpp"

namespace riffle::codec {

/// Lays rows out as lines of CSV. Given paths, it has a column for each. Otherwise it gains a
/// column for every new field, so its header and the length of its lines are known only at the end.
class RowTable {
public:
  explicit RowTable(const std::vector<std::string>& paths, CsvStyle style = CsvStyle::lossless);

  /// Appends a line without its end, and returns how many of the fields it has cells for. Throws
  /// `too_large` past the columns that a spreadsheet holds.
  std::size_t append_row(std::string& line, client::Json row);

  /// Adds empty cells to a line that has cells for so many fields.
  void pad(std::string& line, std::size_t fields) const {
    line.append(fields_.size() - fields, ',');
  }

  std::string header() const;

private:
  std::size_t column_of(const std::string& field, std::size_t guess);
  void place_fields(client::Json data);

  CsvStyle style_;
  std::vector<std::string> fields_;
  std::unordered_map<std::string, std::size_t> columns_;
  std::optional<JsonPaths> paths_;
  std::vector<client::Json> cells_;
};

}  // namespace riffle::codec
