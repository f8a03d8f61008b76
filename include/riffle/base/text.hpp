#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace riffle {

/// Without white space at either end, a spreadsheet's no-break spaces included.
constexpr std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break = "\u00A0";
  constexpr auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break))) {
    text.remove_prefix(is_space(text.front()) ? 1 : no_break.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break))) {
    text.remove_suffix(is_space(text.back()) ? 1 : no_break.size());
  }
  return text;
}

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Removes and returns what comes before the first `separator`, or all if there is none. The
/// separator is removed too.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const auto taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// Removes and returns the characters at the start of `text` that belong.
constexpr std::string_view take_while(std::string_view& text, auto belongs) {
  const std::string_view run{text.begin(), std::ranges::find_if_not(text, belongs)};
  text.remove_prefix(run.size());
  return run;
}

/// The number that the whole of `text` spells, if it does and `Number` can hold it.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

/// `a == b` for names of a few letters, which a call to `memcmp` would take longer to compare.
inline bool is_same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return x == y; });
}

/// Compares ASCII letters without regard to case.
bool equal_ignoring_case(std::string_view a, std::string_view b);

// These change ASCII letters only.
constexpr char to_lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
std::string to_lower_case(std::string_view text);

/// Looks for one text in many others, in any letter case and any script. All must be UTF-8.
class TextSearch {
public:
  explicit TextSearch(std::string_view part);

  bool is_in(std::string_view text) const;

private:
  std::string folded_;
};

/// Removes the first character from `text`, which must not be empty, and returns it. A byte that
/// begins no UTF-8 character is removed alone, and gives nothing.
std::optional<char32_t> take_character(std::string_view& text);

bool is_utf8(std::string_view text);

/// Whether `text` is UTF-8 without control characters.
bool is_printable(std::string_view text);

/// `text` with escapes for stray bytes, control characters, and characters that break a line or
/// change its direction. It is safe on a terminal or in a log.
std::string printable(std::string_view text);

/// A client's text as a message cites it: printable, in quotes, and cut short if long.
std::string cite(std::string_view text);

/// A client's text as one word that can be pasted into a shell.
std::string shell_word(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

/// `1 document`, `2 documents`.
std::string counted(std::size_t count, std::string_view noun);

}  // namespace riffle
