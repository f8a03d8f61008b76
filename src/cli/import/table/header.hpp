#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/columns.hpp"
#include "cli/import/settings.hpp"
#include "cli/import/text_stream.hpp"

namespace riffle::cli {

/// All that lies above a table's rows.
struct Header {
  char delimiter = ',';
  /// Where it begins; what lies above is a title. It is 0 if `--columns` gave the names.
  std::size_t line = 0;
  /// Where the rows begin.
  std::size_t data_line = 1;
  /// As the file has it.
  std::string text;
  std::vector<Column> columns;
  /// Whether it is the header that `riffle export` writes.
  bool is_export = false;
  /// The `signature_of` each line above the rows. They come again where files were joined.
  std::set<std::string, std::less<>> signatures;
  /// What was a judgement, in words.
  std::vector<std::string> notes;

  std::size_t place_of(std::string_view column) const;

  /// What a line is known by: its first cell if that is a word such as `#datatype`, and else all of
  /// it.
  std::string_view signature_of(std::string_view record) const;
};

/// Finds the delimiter and the header from the first lines of a table, and takes none of them. Of a
/// live one it waits only for the lines that the settings speak of.
Header find_header(TextStream& text, const ReadSettings& settings, bool is_live);

}  // namespace riffle::cli
