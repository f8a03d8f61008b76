#include "riffle/base/text.hpp"

#include <cstdint>
#include <cstdlib>
#include <memory>

#include <fmt/core.h>
#include <utf8proc.h>

namespace riffle {
namespace {

constexpr std::size_t cited_bytes = 220;

bool is_control(char32_t character) {
  return character < 0x20 || (character >= 0x7F && character <= 0x9F);
}

/// It breaks a line, turns the text after it around, or is no character.
bool disturbs_layout(char32_t character) {
  return character == 0x061C || character == 0x200E || character == 0x200F ||
         (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069) || character == 0xFFFE || character == 0xFFFF;
}

std::string case_folded(std::string_view text) {
  utf8proc_uint8_t* folded = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &folded, static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner{folded, std::free};
  return size < 0 ? std::string{text} : std::string{folded, folded + size};
}

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return to_lower_case(c); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string to_lower_case(std::string_view text) {
  std::string lowered{text};
  for (auto& c : lowered) c = to_lower_case(c);
  return lowered;
}

TextSearch::TextSearch(std::string_view part) : folded_(case_folded(part)) {}

bool TextSearch::is_in(std::string_view text) const {
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; }))
    return case_folded(text).find(folded_) != std::string::npos;
  const auto lower = [](char c) { return to_lower_case(c); };
  return folded_.empty() || !std::ranges::search(text, folded_, {}, lower).empty();
}

std::optional<char32_t> take_character(std::string_view& text) {
  utf8proc_int32_t character = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     std::ssize(text), &character);
  text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  if (size < 0) return std::nullopt;
  return character;
}

bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return true;
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

bool is_printable(std::string_view text) {
  // Asked of every row's node, which is nearly always ASCII.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return true;
  while (!text.empty()) {
    const auto character = take_character(text);
    if (!character || is_control(*character)) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto before = text;
    const auto character = take_character(text);
    if (!character) {
      out += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(before.front()));
    } else if (is_control(*character) || disturbs_layout(*character)) {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*character));
    } else {
      out += before.substr(0, before.size() - text.size());
    }
  }
  return out;
}

std::string cite(std::string_view text) {
  auto rest = text;
  while (!rest.empty() && text.size() - rest.size() < cited_bytes) take_character(rest);
  text.remove_suffix(rest.size());
  return fmt::format("'{}{}'", printable(text), rest.empty() ? "" : "...");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_digit(c) || is_letter(c) ||
           std::string_view{"_-.,/:"}.find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string{text};
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + '\'';
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex(bytes.size() * 2, '0');
  for (auto digit = hex.begin(); const unsigned char byte : bytes) {
    *digit++ = digits[byte >> 4];
    *digit++ = digits[byte & 0xF];
  }
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const auto* pair = hex.begin(); pair != hex.end(); pair += 2) {
    std::uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace riffle
