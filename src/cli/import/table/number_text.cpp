#include "riffle/cli/import/table/number_text.hpp"

#include <algorithm>
#include <optional>

#include "riffle/base/text.hpp"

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

}  // namespace riffle::cli
