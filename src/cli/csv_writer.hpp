#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/file.hpp"
#include "cli/json_paths.hpp"
#include "cli/terminal.hpp"
#include "riffle/client/json.hpp"
#include "riffle/codec/csv.hpp"

namespace riffle::cli {

/// Appends the JSON that an exported cell, which must not be empty, stands for.
void append_value_of(std::string& out, std::string_view cell);

/// Writes rows as CSV. Given paths, it has a column for each, and writes as it goes. Otherwise it
/// has a column for every field, and rows wait in a temporary file until the last is known.
class CsvWriter {
public:
  CsvWriter(Output& output, const std::vector<std::string>& paths);

  void add(client::Json row);
  void finish();

private:
  void fill_cells(client::Json data);

  Output& output_;
  codec::RowTable table_;
  std::optional<JsonPaths> paths_;
  std::string line_;
  /// Each record is a line, and then the count of its cells.
  std::optional<Spool> spool_;
};

}  // namespace riffle::cli
