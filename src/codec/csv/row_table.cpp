#include "riffle/codec/csv/row_table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle::codec {
namespace {

/// What a spreadsheet holds.
constexpr std::size_t most_columns = 16'384;

}  // namespace

RowTable::RowTable(const std::vector<std::string>& paths, CsvStyle style) : style_(style) {
  for (const auto& path : paths) column_of(path, 0);
  if (!paths.empty()) paths_.emplace(fields_);
}

std::size_t RowTable::append_row(std::string& line, client::Json row) {
  const auto members = row.members();
  const auto member = [&](std::string_view name) {
    const auto found = std::ranges::find(members, name, &client::Json::Member::name);
    return found == members.end() ? client::Json{} : found->value;
  };
  for (const auto column : row_columns) {
    append_label_cell(line, member(column).string(), style_);
    line += ',';
  }
  line.pop_back();
  place_fields(member("data"));
  for (const auto cell : cells_) append_value_cell(line += ',', cell, style_);
  return cells_.size();
}

std::string RowTable::header() const {
  std::string line;
  for (const auto column : row_columns) (line += column) += ',';
  line.pop_back();
  for (const auto& field : fields_) append_csv(line += ',', heading_of(field));
  return line;
}

std::size_t RowTable::column_of(const std::string& field, std::size_t guess) {
  if (guess < fields_.size() && fields_[guess] == field) return guess;
  const auto [entry, is_new] = columns_.try_emplace(field, fields_.size());
  if (is_new) fields_.push_back(field);
  if (row_columns.size() + fields_.size() > most_columns) {
    throw Error{Code::too_large,
                fmt::format("the data needs more than {} columns; choose some fields, or use JSON",
                            most_columns)};
  }
  return entry->second;
}

void RowTable::place_fields(client::Json data) {
  if (paths_) {
    cells_ = paths_->values_in(data);
    return;
  }
  cells_.clear();
  for (std::size_t next = 0; const auto& [name, value] : data.members()) {
    const auto column = column_of(name, next);
    if (column >= cells_.size()) cells_.resize(column + 1);
    cells_[column] = value;
    next = column + 1;
  }
}

}  // namespace riffle::codec
