#include "cli/import/table/csv_parser.hpp"

#include <utility>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

// Strict, because otherwise a stray quote silently swallows the lines after it.
constexpr unsigned char strict_options = CSV_STRICT | CSV_REPALL_NL;

/// With one space for each run of blanks between cells, and none at either end.
std::string with_single_spaces(std::string_view line) {
  std::string single;
  bool is_quoted = false;
  for (const char c : trimmed(line)) {
    if (c == '"') is_quoted = !is_quoted;
    const bool is_blank = !is_quoted && (c == ' ' || c == '\t');
    if (!is_blank) {
      single += c;
    } else if (!single.ends_with(' ')) {
      single += ' ';
    }
  }
  return single;
}

}  // namespace

CsvParser::CsvParser(char delimiter) : delimiter_(delimiter) { start_afresh(); }

CsvParser::~CsvParser() { csv_free(&parser_); }

bool CsvParser::feed(std::string_view line) {
  if (std::exchange(ended_, false)) {
    contents_.clear();
    ends_.clear();
  }
  const auto single = delimiter_ == ' ' ? with_single_spaces(line) : "";
  if (delimiter_ == ' ') line = single;
  const bool has_ending = line.ends_with('\n') || line.ends_with('\r');
  is_malformed_ = !parse(line) || (!has_ending && !parse("\n"));
  if (is_malformed_) start_afresh();
  if (ended_) collect_cells();
  return ended_;
}

void CsvParser::start_afresh() {
  csv_free(&parser_);
  csv_init(&parser_, strict_options);
  csv_set_delim(&parser_, delimiter_);
  csv_set_blk_size(&parser_, 64 * kibibyte);
  ended_ = true;
}

bool CsvParser::parse(std::string_view text) {
  for (text.remove_prefix(parse_some(text)); !text.empty(); text.remove_prefix(parse_some(text))) {
    if (parser_.quoted != 0 || csv_error(&parser_) != CSV_EPARSE) return false;
    // A quote inside a cell that did not begin with one, as in 5" pipe, is just a character.
    csv_set_opts(&parser_, 0);
    text.remove_prefix(parse_some(text.substr(0, 1)));
    csv_set_opts(&parser_, strict_options);
  }
  return true;
}

std::size_t CsvParser::parse_some(std::string_view text) {
  const auto end_cell = [](void* bytes, std::size_t size, void* self) {
    auto& parser = *static_cast<CsvParser*>(self);
    parser.contents_.append(static_cast<const char*>(bytes), size);
    parser.ends_.push_back(parser.contents_.size());
  };
  const auto end_record = [](int /*ending*/, void* self) {
    static_cast<CsvParser*>(self)->ended_ = true;
  };
  return csv_parse(&parser_, text.data(), text.size(), end_cell, end_record, this);
}

void CsvParser::collect_cells() {
  cells_.clear();
  for (std::size_t start = 0; const auto end : ends_) {
    cells_.emplace_back(contents_.data() + start, end - start);
    start = end;
  }
}

std::size_t extent_of(std::span<const std::string_view> cells) {
  auto extent = cells.size();
  while (extent > 0 && trimmed(cells[extent - 1]).empty()) --extent;
  return extent;
}

}  // namespace riffle::cli
