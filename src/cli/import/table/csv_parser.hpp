#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <csv.h>

namespace riffle::cli {

/// Splits records into cells, with libcsv. It is fed whole lines, so that a record's line and text
/// are known.
class CsvParser {
public:
  /// A space stands for any run of blanks.
  explicit CsvParser(char delimiter);
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser();

  /// Returns whether the record ends with this line, as a malformed one does at once.
  bool feed(std::string_view line);

  /// These describe the record that ended last.
  std::span<const std::string_view> cells() const { return cells_; }
  bool is_malformed() const { return is_malformed_; }

private:
  void start_afresh();
  bool parse(std::string_view text);
  std::size_t parse_some(std::string_view text);
  void collect_cells();

  char delimiter_;
  csv_parser parser_{};
  std::string contents_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
  bool ended_ = true;
  bool is_malformed_ = false;
};

/// How many cells there are, up to the last that is not blank.
std::size_t extent_of(std::span<const std::string_view> cells);

}  // namespace riffle::cli
