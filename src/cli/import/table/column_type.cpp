#include "riffle/cli/import/table/column_type.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {
namespace {

bool is_any_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return equal_ignoring_case(cell, word); });
}

/// `NaN`, or dashes as in `-`, `---` and `--.-`.
bool is_sign_for_none(std::string_view cell) {
  const bool is_dashes = cell.starts_with('-') && cell.ends_with('-') &&
                         cell.find_first_not_of("-.,") == std::string_view::npos;
  return is_dashes || is_any_of(cell, {"nan", "\u2013", "\u2014"});
}

/// Among numbers these say "no value" too, where in text they may be a value.
bool is_missing_number(std::string_view cell) {
  return is_sign_for_none(cell) || is_any_of(cell, {"na", "n/a", "none", "null", "nil"});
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

bool is_fault_marker(std::string_view cell) {
  const bool from_spreadsheet =
      cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  return from_spreadsheet || is_missing_number(cell) ||
         is_any_of(cell, {"err", "error", "fault", "fail", "invalid", "inf", "-inf", "?"});
}

std::optional<std::string_view> guarded_text(std::string_view cell) {
  if (!cell.starts_with("=\"") || cell.find('"', 2) != cell.size() - 1) return std::nullopt;
  return cell.substr(2, cell.size() - 3);
}

std::string missing_word_note(std::string_view column, std::string_view cell) {
  return fmt::format("in {}, {} is read as no value; --verbatim {} would keep it as text",
                     cite(column), cite(cell), shell_word(column));
}

std::string guessed_mark_note(std::string_view column, std::string_view cell, DecimalMark mark) {
  const auto value_by = [cell](DecimalMark decimal) {
    std::string value;
    ColumnType{ColumnType::Kind::number, decimal}.append(value, cell);
    return value;
  };
  const bool is_point = mark == DecimalMark::point;
  return fmt::format(
      "{} does not show its decimal mark, and {} is read as {}; --decimal {} would make it {}",
      cite(column), cite(cell), value_by(mark), is_point ? "comma" : "point",
      value_by(is_point ? DecimalMark::comma : DecimalMark::point));
}

bool ColumnType::append(std::string& out, std::string_view cell) const {
  const auto bare = trimmed(cell);
  const bool takes_number =
      kind == Kind::number || (kind == Kind::mixed && spelling_of(bare) > Spelling::identifier);
  if (takes_number && append_any_number(out, bare, mark)) return true;
  const bool has_no_value = is_missing(bare) || (kind != Kind::text && is_missing_number(bare));
  if (kind == Kind::verbatim ? bare.empty() : has_no_value) return false;
  if ((kind == Kind::boolean || kind == Kind::mixed) && is_any_of(bare, {"true", "false"})) {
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
    if (is_missing(cell)) {
      if (missing_word_.empty()) missing_word_ = cell;
      return;
    }
    // However many of these there are, they don't make a column text.
    if (is_fault_marker(cell) || guarded_text(cell)) {
      count_marker(cell);
      return;
    }
    if (is_any_of(cell, {"true", "false"})) ++booleans_;
  }
  if (is_unsure(spelling) && !doubt_) doubt_ = {std::string{cell}, line};
  ++counts_[static_cast<std::size_t>(spelling)];
  const auto note_mark = [cell](std::string& example, char mark) {
    if (example.empty() && cell.find(mark) != std::string_view::npos) example = cell;
  };
  if (spelling == Spelling::with_point || spelling == Spelling::unsure_comma)
    note_mark(with_commas_, ',');
  if (spelling == Spelling::with_comma || spelling == Spelling::unsure_point)
    note_mark(with_points_, '.');
}

void ColumnSurvey::count_marker(std::string_view cell) {
  if (is_sign_for_none(cell) && cell != "-") {
    ++signs_for_none_;
  } else if (is_missing_number(cell)) {
    ++words_for_none_;
  } else {
    ++faults_;
  }
}

std::size_t ColumnSurvey::numbers() const {
  using enum Spelling;
  return count(whole) + count(with_point) + count(with_comma) + count(unsure_point) +
         count(unsure_comma);
}

ColumnType::Kind ColumnSurvey::kind() const {
  using enum Spelling;
  // Measurements have decimals. Without any, one `0042` shows that the digits are names.
  const bool has_decimals = numbers() > count(whole);
  const bool is_numeric =
      has_decimals ? numbers() >= count(text) : count(identifier) == 0 && numbers() > count(text);
  const auto values = numbers() + count(identifier) + count(text);
  // As of a sensor that was never connected.
  const bool has_only_signs = values + words_for_none_ == 0 && signs_for_none_ > 0;
  if (is_numeric || has_only_signs) return ColumnType::Kind::number;
  return booleans_ > values - booleans_ ? ColumnType::Kind::boolean : ColumnType::Kind::text;
}

void MarkHints::add(const ColumnSurvey& column) {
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
