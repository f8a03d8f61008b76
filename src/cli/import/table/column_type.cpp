#include "cli/import/table/column_type.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t group_digits = 3;
constexpr std::size_t safe_integer_digits = 18;
constexpr std::size_t shortest_telephone_number = 9;

struct NumberParts {
  bool is_negative = false;
  /// With any separators of thousands.
  std::string_view whole;
  bool is_grouped = false;
  std::optional<std::string_view> fraction;
  std::string_view exponent;
};

class NumberScanner {
public:
  explicit NumberScanner(std::string_view cell) : rest_(cell) {}

  std::optional<NumberParts> scan(DecimalMark mark) {
    NumberParts parts{.is_negative = skip("-") || skip("\u2212")};
    if (!parts.is_negative) skip("+");
    parts.whole = digits();
    if (!rest_.empty()) take_groups(parts, mark == DecimalMark::point ? "," : ".");
    if (skip(mark == DecimalMark::point ? "." : ",")) parts.fraction = digits();
    if (parts.whole.empty() && parts.fraction.value_or("").empty()) return std::nullopt;
    parts.exponent = rest_;
    if (skip("e") || skip("E")) {
      if (!skip("-")) skip("+");
      if (digits().empty()) return std::nullopt;
    }
    return rest_.empty() ? std::optional{parts} : std::nullopt;
  }

private:
  bool skip(std::string_view text) {
    const bool found = rest_.starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }

  std::string_view digits() { return take_while(rest_, is_digit); }

  void take_groups(NumberParts& parts, std::string_view separator) {
    if (parts.whole.empty() || parts.whole.size() > group_digits || parts.whole[0] == '0') return;
    auto end = rest_;
    while ((skip(separator) || skip(" ") || skip("'") || skip("\u00A0") || skip("\u202F") ||
            skip("\u2019")) &&
           digits().size() == group_digits) {
      parts.is_grouped = true;
      end = rest_;
    }
    rest_ = end;
    parts.whole = {parts.whole.begin(), end.begin()};
  }

  std::string_view rest_;
};

void append_parts(std::string& out, const NumberParts& parts) {
  if (parts.is_negative) out += '-';
  const auto first = parts.whole.find_first_not_of('0');
  for (const char c : first == std::string_view::npos ? "0" : parts.whole.substr(first)) {
    if (is_digit(c)) out += c;
  }
  if (parts.fraction) (out += '.') += parts.fraction->empty() ? "0" : *parts.fraction;
  if (!parts.exponent.empty()) out += parts.exponent;
}

bool can_be_stored(const NumberParts& parts) {
  if (parts.exponent.empty() && parts.whole.size() <= safe_integer_digits) return true;
  std::string json;
  append_parts(json, parts);
  const bool is_integer = !parts.fraction && parts.exponent.empty();
  return is_integer ? to_number<std::int64_t>(json).has_value()
                    : to_number<double>(json).has_value();
}

bool is_identifier(const NumberParts& parts, std::string_view cell) {
  const bool is_padded = parts.whole.size() > 1 && cell.starts_with('0');
  const bool is_dialled = cell.starts_with('+') && parts.whole.size() >= shortest_telephone_number;
  return (!parts.fraction && (is_padded || is_dialled)) || !can_be_stored(parts);
}

/// A number with full-width digits, or an accountant's `(3.25)` or `3.25-`, as others write it.
std::optional<std::string> respelled(std::string_view cell) {
  constexpr char32_t full_width_offset = 0xFEE0;
  if (!cell.ends_with(')') && !cell.ends_with('-') && !cell.starts_with('\xEF') &&
      !cell.starts_with("-\xEF")) {
    return std::nullopt;
  }
  std::string plain;
  while (!cell.empty()) {
    const auto character = take_character(cell).value_or(0);
    const auto narrow = character > full_width_offset ? character - full_width_offset : character;
    plain += narrow < 0x80 ? static_cast<char>(narrow) : '?';
  }
  // Without decimals, `(1)` and `1-` are as likely to be labels.
  if (plain.find_first_of(".,") == std::string::npos) return plain;
  if (plain.starts_with('(') && plain.ends_with(')'))
    return '-' + plain.substr(1, plain.size() - 2);
  return plain.ends_with('-') ? '-' + plain.substr(0, plain.size() - 1) : plain;
}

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

Spelling spelling_of(std::string_view cell) {
  const auto plain = respelled(cell);
  if (plain) cell = *plain;
  const auto by_point = NumberScanner{cell}.scan(DecimalMark::point);
  if (by_point && is_identifier(*by_point, cell)) return Spelling::identifier;
  if (by_point && !by_point->is_grouped) {
    if (!by_point->fraction) return Spelling::whole;
    if (by_point->fraction->size() != group_digits) return Spelling::with_point;
  }
  const auto by_comma = NumberScanner{cell}.scan(DecimalMark::comma);
  if (!by_comma) return by_point ? Spelling::with_point : Spelling::text;
  if (by_point && by_comma->fraction) return Spelling::unsure_comma;
  if (by_point && !by_point->fraction) return Spelling::whole;
  // Unsure of 192.168.100.200 too, which a point would leave as text.
  return by_comma->fraction ? Spelling::with_comma : Spelling::unsure_point;
}

std::string with_decimal_point(std::string_view number) {
  std::string text{number};
  std::ranges::replace(text, ',', '.');
  return text;
}

bool append_number(std::string& out, std::string_view cell, DecimalMark mark) {
  const auto plain = respelled(cell);
  const auto parts = NumberScanner{plain ? std::string_view{*plain} : cell}.scan(mark);
  if (!parts || !can_be_stored(*parts)) return false;
  append_parts(out, *parts);
  return true;
}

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

std::optional<std::string_view> text_in_formula(std::string_view cell) {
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
    client::append_quoted(out, text_in_formula(bare).value_or(cell));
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
    if (is_fault_marker(cell) || text_in_formula(cell)) {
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
