#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/cli/import/csv_parser.hpp"
#include "riffle/cli/import/header.hpp"
#include "riffle/cli/import/text_stream.hpp"

namespace riffle::cli {

/// The records below a table's header, without blank ones and repeats of the header.
class TableReader {
public:
  TableReader(TextStream& text, const Header& header);

  bool advance();

  std::size_t line() const { return line_; }
  const std::string& text() const { return text_; }
  const std::string& header_text() const { return header_text_; }

  /// Why the record's cells can't be matched to the columns, if they can't.
  std::optional<std::string> fault() const;
  std::span<const std::string_view> cells() const { return parser_.cells(); }

private:
  bool read_record();
  bool is_header() const;

  TextStream& stream_;
  CsvParser parser_;
  std::size_t width_;
  std::string header_text_;
  std::string text_;
  std::size_t line_ = 0;
  bool is_misquoted_ = false;
};

}  // namespace riffle::cli
