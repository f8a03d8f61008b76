#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "riffle/cli/display/output.hpp"
#include "riffle/cli/file.hpp"
#include "riffle/cli/json_path.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {

/// Writes rows as CSV. Given paths, it has a column for each, and writes as it goes. Otherwise it
/// has a column for every field, and rows wait in a temporary file until the last is known.
class CsvWriter {
public:
  CsvWriter(Output& output, const std::vector<std::string>& paths);

  void add(client::Json row);
  void finish();

private:
  std::size_t column_of(const std::string& field, std::size_t guess);
  void place_fields(client::Json data);
  void hold_line();
  void release_lines();
  void write_heading();

  Output& output_;
  std::vector<std::string> fields_;
  std::unordered_map<std::string, std::size_t> columns_;
  std::optional<JsonPaths> paths_;
  std::vector<client::Json> cells_;
  std::string line_;
  std::optional<File> spool_;
  std::string unspooled_;
};

}  // namespace riffle::cli
