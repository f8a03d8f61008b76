#include "riffle/cli/import/column_type.hpp"

#include <algorithm>
#include <initializer_list>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {
namespace {

bool is_any_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return equal_ignoring_case(cell, word); });
}

/// Among numbers these say "no value" too, where in text they may be a value.
bool is_missing_number(std::string_view cell) {
  return is_any_of(cell,
                   {"na", "n/a", "nan", "none", "null", "nil", "-", "--", "\u2013", "\u2014"});
}

/// However many there are, these don't make a column text.
bool is_fault_marker(std::string_view cell) {
  const bool from_spreadsheet =
      cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  return from_spreadsheet || is_missing_number(cell) ||
         is_any_of(cell, {"err", "error", "fault", "fail", "invalid", "inf", "-inf", "?"});
}

bool append_any_number(std::string& out, std::string_view cell, DecimalMark mark) {
  if (append_number(out, cell, mark)) return true;
  const auto spelling = spelling_of(cell);
  return (spelling == Spelling::with_point && append_number(out, cell, DecimalMark::point)) ||
         (spelling == Spelling::with_comma && append_number(out, cell, DecimalMark::comma));
}

}  // namespace

bool is_missing(std::string_view cell) {
  return cell.empty() || cell == "NA" || cell == "N/A" || cell == "#N/A" || cell == "NULL" ||
         cell == "null" || cell == "\\N";
}

std::optional<std::string_view> guarded_text(std::string_view cell) {
  if (!cell.starts_with("=\"") || cell.find('"', 2) != cell.size() - 1) return std::nullopt;
  return cell.substr(2, cell.size() - 3);
}

bool ColumnType::append(std::string& out, std::string_view cell) const {
  const auto bare = trimmed(cell);
  if (kind == Kind::number && append_any_number(out, bare, mark)) return true;
  if (is_missing(bare) || (kind != Kind::text && is_missing_number(bare))) return false;
  if (kind == Kind::boolean && is_any_of(bare, {"true", "false"})) {
    out += equal_ignoring_case(bare, "true") ? "true" : "false";
  } else {
    client::append_quoted(out, guarded_text(bare).value_or(cell));
  }
  return true;
}

void ColumnSurvey::add(std::string_view cell, std::size_t line) {
  cell = trimmed(cell);
  const auto spelling = spelling_of(cell);
  if (spelling == Spelling::text) {
    if (is_missing(cell) || is_fault_marker(cell) || guarded_text(cell)) return;
    if (is_any_of(cell, {"true", "false"})) ++booleans_;
  }
  const bool is_unsure = spelling == Spelling::unsure_point || spelling == Spelling::unsure_comma;
  if (is_unsure && !doubt_) doubt_ = {std::string{cell}, line};
  ++counts_[static_cast<std::size_t>(spelling)];
}

ColumnType::Kind ColumnSurvey::kind() const {
  using enum Spelling;
  const auto decimals =
      count(with_point) + count(with_comma) + count(unsure_point) + count(unsure_comma);
  const auto numbers = count(whole) + decimals;
  // Measurements have decimals. Without any, one `0042` shows that the digits are names.
  const bool is_numeric =
      decimals > 0 ? numbers >= count(text) : count(identifier) == 0 && numbers > count(text);
  if (is_numeric) return ColumnType::Kind::number;
  const auto others = numbers + count(identifier) + count(text) - booleans_;
  return booleans_ > others ? ColumnType::Kind::boolean : ColumnType::Kind::text;
}

void MarkHints::add(const ColumnSurvey& column) {
  if (column.kind() != ColumnType::Kind::number) return;
  has_points |= column.count(Spelling::with_point) > 0;
  has_commas |= column.count(Spelling::with_comma) > 0;
}

std::optional<DecimalMark> MarkHints::mark_of(const ColumnSurvey& column) const {
  const auto has = [&](Spelling spelling) { return column.count(spelling) > 0; };
  if (has(Spelling::with_point) != has(Spelling::with_comma)) {
    return has(Spelling::with_point) ? DecimalMark::point : DecimalMark::comma;
  }
  if (!column.doubt()) return DecimalMark::point;
  if (has(Spelling::with_point) || has(Spelling::unsure_point) == has(Spelling::unsure_comma)) {
    return std::nullopt;
  }
  if (has(Spelling::unsure_comma) && has_commas && !has_points) return DecimalMark::comma;
  const bool is_point =
      has(Spelling::unsure_point) ? has_points || delimiter != ';' : has_points && delimiter == ',';
  return is_point && !has_commas ? std::optional{DecimalMark::point} : std::nullopt;
}

}  // namespace riffle::cli
