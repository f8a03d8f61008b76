#include "riffle/cli/display/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/display/screen_text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t widest_cell = 40;
constexpr std::string_view gutter = "  ";

std::string as_cell(std::string_view text) { return shortened(printable(text), widest_cell); }

}  // namespace

void Table::set_text(const std::string& column, std::string_view text) {
  put(column, as_cell(text));
}

void Table::set_number(const std::string& column, std::string_view digits) {
  put(column, std::string{digits}).has_numbers = true;
}

void Table::set(const std::string& column, client::Json value) {
  if (value.number()) {
    set_number(column, value.text());
  } else {
    set_text(column, value.is_string() ? value.string() : value.text());
  }
}

Table::Column& Table::put(const std::string& name, std::string text) {
  const auto [place, is_new] = places_.try_emplace(name, columns_.size());
  if (is_new) columns_.push_back({.heading = as_cell(name), .width = width_of(as_cell(name))});
  auto& column = columns_[place->second];
  column.width = std::max(column.width, width_of(text));
  column.cells[rows_] = std::move(text);
  return column;
}

std::string Table::Column::padded(const std::string& text) const {
  const std::string padding(width - width_of(text), ' ');
  return has_numbers ? padding + text : text + padding;
}

std::vector<std::string> Table::lines(std::size_t width) const {
  std::vector<std::string> lines(rows_ + 1);
  std::size_t shown = 0;
  for (const auto& column : columns_) {
    if (shown > 0 && width_of(lines[0]) + column.width > width) break;
    ++shown;
    (lines[0] += column.padded(column.heading)) += gutter;
    for (std::size_t row = 1; row <= rows_; ++row) {
      const auto cell = column.cells.find(row);
      (lines[row] += column.padded(cell == column.cells.end() ? "" : cell->second)) += gutter;
    }
  }
  for (auto& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  if (shown < columns_.size()) {
    lines.push_back(
        fmt::format("({} of {} columns fit; see --field and --json)", shown, columns_.size()));
  }
  return lines;
}

}  // namespace riffle::cli
