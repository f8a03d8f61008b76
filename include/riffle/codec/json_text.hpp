#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

// The text of the strings and numbers that reports usually have. It is written in line, into room
// that the caller has made, because a page has tens of thousands of them.
namespace riffle::json {

/// Whether a JSON string has this byte as it is.
constexpr bool is_plain_ascii(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

namespace detail {

/// Copies one word's worth of text, and returns whether it is all plain ASCII.
template <class Word>
[[gnu::always_inline]] inline bool copy_word(const char* text, char* out) {
  constexpr Word ones = static_cast<Word>(0x0101'0101'0101'0101);
  Word word;
  std::memcpy(&word, text, sizeof word);
  std::memcpy(out, &word, sizeof word);
  // The top bit of some byte is set if any is below a space, above a tilde, a quote or a backslash.
  const Word flags = (word - ones * ' ') | word | (word + ones) | ((word ^ ones * '"') - ones) |
                     ((word ^ ones * '\\') - ones);
  return (flags & ones * 0x80) == 0;
}

/// The last word overlaps the one before it.
template <class Word>
[[gnu::always_inline]] inline bool copy_words(std::string_view text, char* out) {
  const auto last = text.size() - sizeof(Word);
  for (std::size_t at = 0; at < last; at += sizeof(Word)) {
    if (!copy_word<Word>(&text[at], out + at)) return false;
  }
  return copy_word<Word>(&text[last], out + last);
}

/// Up to three digits. All four bytes are copied at once, and `size` of them are kept.
struct Digits {
  std::array<char, 3> text;
  std::uint8_t size;
};

/// Each number below a thousand as three digits, of which its trailing zeros are not kept.
inline constexpr auto fractions = [] {
  std::array<Digits, 1'000> table{};
  for (int number = 0; auto& digits : table) {
    for (std::uint8_t place = 0; const int unit : {100, 10, 1}) {
      digits.text.at(place++) = static_cast<char>('0' + number / unit % 10);
      if (unit == 100 || number / unit % 10 != 0) digits.size = place;
    }
    ++number;
  }
  return table;
}();

/// Each number below a thousand, without leading zeros.
inline constexpr auto wholes = [] {
  std::array<Digits, 1'000> table{};
  for (int number = 0; auto& digits : table) {
    for (const int unit : {100, 10, 1}) {
      if (number < unit && unit > 1) continue;
      digits.text.at(digits.size++) = static_cast<char>('0' + number / unit % 10);
    }
    ++number;
  }
  return table;
}();

[[gnu::always_inline]] inline char* put_digits(char* out, const Digits& digits) {
  std::memcpy(out, &digits, sizeof digits);
  return out + digits.size;
}

}  // namespace detail

/// Copies `text`, and returns whether it needs no escape. If not, the copy is to be discarded.
[[gnu::always_inline]] inline bool copy_if_plain(std::string_view text, char* out) {
  if (text.size() >= 8) return detail::copy_words<std::uint64_t>(text, out);
  if (text.size() >= 4) return detail::copy_words<std::uint32_t>(text, out);
  return std::ranges::all_of(text, [&out](char c) { return is_plain_ascii(*out++ = c); });
}

/// Writes a reading such as 21.3 several times as fast as `to_chars` would, and returns its end.
/// Null unless `real` is below a billion and has six decimals at most. Decimals of up to 15 digits
/// are all different doubles, so no shorter one reads back the same.
[[gnu::always_inline]] inline char* put_short_decimal(char* out, double real) {
  constexpr std::uint32_t million = 1'000'000;
  constexpr int whole_digits = 9;
  const auto size = std::abs(real);
  if (!std::isless(size, 1e9)) return nullptr;
  const auto millionths = static_cast<std::int64_t>(size * million + 0.25);
  if (static_cast<double>(millionths) / million != size) return nullptr;

  *out = '-';
  out += std::signbit(real) ? 1 : 0;
  const auto whole = static_cast<std::uint32_t>(size);
  out = whole < detail::wholes.size() ? detail::put_digits(out, detail::wholes[whole])
                                      : std::to_chars(out, out + whole_digits, whole).ptr;
  *out++ = '.';
  const auto fraction = static_cast<std::uint32_t>(millionths - std::int64_t{whole} * million);
  auto* const end = detail::put_digits(out, detail::fractions[fraction / 1'000]);
  if (fraction % 1'000 == 0) return end;
  return detail::put_digits(out + 3, detail::fractions[fraction % 1'000]);
}

}  // namespace riffle::json
