#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/import/table/csv_parser.hpp"
#include "cli/import/table/header.hpp"
#include "cli/import/text_stream.hpp"

namespace riffle::cli {

/// The records below a table's header, without blank ones and repeats of what is above them. The
/// header must outlive it.
class TableReader {
public:
  /// `text` is at its start. A row may end early, once it has `least_cells`.
  TableReader(TextStream& text, const Header& header, std::size_t least_cells);

  bool advance();

  std::size_t line() const { return line_; }
  const std::string& text() const { return text_; }

  /// Why the record's cells can't be matched to the columns, if they can't.
  std::optional<std::string> fault() const;
  std::span<const std::string_view> cells() const { return parser_.cells(); }

private:
  bool read_record();

  TextStream& stream_;
  CsvParser parser_;
  const Header& header_;
  std::size_t least_cells_;
  std::string text_;
  std::size_t line_ = 0;
  bool is_misquoted_ = false;
};

}  // namespace riffle::cli
