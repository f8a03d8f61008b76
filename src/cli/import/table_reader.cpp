#include "riffle/cli/import/table_reader.hpp"

#include <fmt/core.h>

#include "riffle/base/trim.hpp"

namespace riffle::cli {

TableReader::TableReader(TextStream& text, const Header& header)
    : stream_(text), parser_(header.delimiter), width_(header.columns.size()) {
  stream_.rewind();
  while (stream_.line() < header.line) stream_.take_line();
  read_record();
  header_text_ = text_;
}

bool TableReader::advance() {
  while (read_record()) {
    if (is_misquoted_ || (extent_of(cells()) > 0 && !is_header())) return true;
  }
  return false;
}

std::optional<std::string> TableReader::fault() const {
  if (is_misquoted_) return "a quoted cell is not closed, or has text after its closing quote";
  if (cells().size() >= width_ && extent_of(cells()) <= width_) return std::nullopt;
  const auto count = cells().size() < width_ ? cells().size() : extent_of(cells());
  return fmt::format("{} cell{}, where the header has {}", count, count == 1 ? "" : "s", width_);
}

bool TableReader::read_record() {
  line_ = stream_.line();
  text_.clear();
  std::size_t lines = 0;
  bool ended = false;
  while (!ended && text_.size() <= longest_row_bytes) {
    const auto line = stream_.take_line();
    if (line.empty()) break;
    ++lines;
    text_ += line;
    ended = parser_.feed(line);
  }
  is_misquoted_ = !ended || parser_.is_malformed();
  // There is no telling which of the lines it took in were rows.
  if (is_misquoted_ && lines > 1) throw input_error(line_, "a quote opens here, and is not closed");
  return lines > 0;
}

bool TableReader::is_header() const {
  return trimmed(without_byte_order_mark(text_)) == trimmed(header_text_);
}

}  // namespace riffle::cli
