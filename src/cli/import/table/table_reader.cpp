#include "cli/import/table/table_reader.hpp"

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::cli {

TableReader::TableReader(TextStream& text, const Header& header, std::size_t least_cells)
    : stream_(text), parser_(header.delimiter), header_(header), least_cells_(least_cells) {
  while (stream_.line() < header.data_line && !stream_.take_line().empty()) {
  }
}

bool TableReader::advance() {
  while (read_record()) {
    if (is_misquoted_ ||
        (extent_of(cells()) > 0 && !header_.signatures.contains(header_.signature_of(text_))))
      return true;
  }
  return false;
}

std::optional<std::string> TableReader::fault() const {
  if (is_misquoted_) return "a quoted cell is not closed, or has text after its closing quote";
  const auto width = header_.columns.size();
  if (cells().size() >= least_cells_ && extent_of(cells()) <= width) return std::nullopt;
  const auto count = cells().size() < width ? cells().size() : extent_of(cells());
  return fmt::format("{}, where the header has {}", counted(count, "cell"), width);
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

}  // namespace riffle::cli
