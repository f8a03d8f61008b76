#include "riffle/codec/csv.hpp"

#include <algorithm>

#include <csv.h>
#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle::codec {
namespace {

constexpr std::string_view field_prefix = "data.";

/// What a spreadsheet holds.
constexpr std::size_t most_columns = 16'384;

bool begins(std::string_view text, std::string_view any_of) {
  return !text.empty() && any_of.find(text.front()) != std::string_view::npos;
}

/// A spreadsheet takes a signed number for a number, and a sign alone for text.
bool is_formula(std::string_view text) {
  text = trimmed(text);
  if (!begins(text, "+-")) return begins(text, "=@");
  text.remove_prefix(1);
  return !text.empty() && !(begins(text, ".0123456789") && to_number<double>(text));
}

bool needs_apostrophe(std::string_view text, CsvStyle style) {
  if (style == CsvStyle::plain) return is_formula(text);
  return begins(text, "'\t\r\n") || begins(trimmed(text), "=+-@");
}

std::string heading_of(std::string_view field) {
  const bool plain = !field.empty() && !needs_apostrophe(field, CsvStyle::lossless) &&
                     !field.starts_with(field_prefix) &&
                     std::ranges::find(row_columns, field) == row_columns.end();
  return std::string{plain ? "" : field_prefix}.append(field);
}

}  // namespace

std::string_view field_of(std::string_view heading) {
  return heading.substr(heading.starts_with(field_prefix) ? field_prefix.size() : 0);
}

// Semicolons and tabs too, which a spreadsheet may split at, and so start a formula in mid-cell.
void append_csv(std::string& out, std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t' || c == '|';
  };
  if (std::ranges::none_of(text, is_special) && trimmed(text).size() == text.size()) {
    out += text;
  } else {
    append_quoted_csv(out, text);
  }
}

void append_quoted_csv(std::string& out, std::string_view text) {
  const auto start = out.size();
  out.resize(start + 2 * text.size() + 2);
  out.resize(start + csv_write(&out[start], out.size() - start, text.data(), text.size()));
}

void append_text_cell(std::string& out, std::string_view text, CsvStyle style) {
  if (needs_apostrophe(text, style)) {
    append_csv(out, std::string{'\''}.append(text));
  } else {
    append_csv(out, text);
  }
}

std::string_view text_of_cell(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') ? 1 : 0);
}

RowTable::RowTable(const std::vector<std::string>& paths) {
  for (const auto& path : paths) column_of(path);
}

std::string& RowTable::cell(std::string_view field) {
  if (next_column_ >= fields_.size() || fields_[next_column_] != field) {
    next_column_ = column_of(field);
  }
  return cells_[next_column_++].erase();
}

std::size_t RowTable::end_row(std::string& line) {
  for (auto& cell : cells_) {
    (line += ',') += cell;
    cell.clear();
  }
  next_column_ = 0;
  return cells_.size();
}

std::string RowTable::header() const {
  std::string line;
  for (const auto column : row_columns) (line += column) += ',';
  line.pop_back();
  for (const auto& field : fields_) append_csv(line += ',', heading_of(field));
  return line;
}

std::size_t RowTable::column_of(std::string_view field) {
  const auto [entry, is_new] = columns_.try_emplace(std::string{field}, fields_.size());
  if (is_new) {
    fields_.emplace_back(field);
    cells_.emplace_back();
  }
  if (row_columns.size() + fields_.size() > most_columns) {
    throw Error{Code::too_large,
                fmt::format("the data needs more than {} columns; choose some fields, or use JSON",
                            most_columns)};
  }
  return entry->second;
}

}  // namespace riffle::codec
