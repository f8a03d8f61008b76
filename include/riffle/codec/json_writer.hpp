#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::json {

// The text of the strings and numbers that reports usually have. It is written in line, into room
// that the caller has made, because a page has tens of thousands of them.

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

/// Text that is JSON already.
struct Raw {
  std::string_view text;
};

/// Appends JSON to a string, putting in the commas. Small pieces gather in a buffer, since an
/// append for each would be half of a page's cost: the string is complete only while no object or
/// array is open.
class Writer {
public:
  explicit Writer(std::string& out) : out_(out) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Bytes that are not UTF-8 become U+FFFD.
  [[gnu::always_inline]] void value(std::string_view text) { end_value(put_string(text)); }
  void value(const char* text) { value(std::string_view{text}); }
  /// With the fewest digits that read back the same, and never as an integer.
  [[gnu::always_inline]] void value(double real) {
    if (const auto* end = put_short_decimal(begin_value(number_bytes), real)) {
      end_value(end);
    } else {
      write_any_double(real);
    }
  }

  void value(Instant time);
  void value(std::nullptr_t) { value(Raw{"null"}); }
  void value(bool truth) { value(Raw{truth ? "true" : "false"}); }
  void value(Raw raw);

  void value(std::integral auto integer) {
    auto* const start = begin_value(number_bytes);
    end_value(std::to_chars(start, start + number_bytes, integer).ptr);
  }

  template <class Value>
  void value(const std::optional<Value>& maybe) {
    if (maybe) {
      value(*maybe);
    } else {
      value(nullptr);
    }
  }

  [[gnu::always_inline]] Writer& key(std::string_view name) {
    auto* const end = put_string(name);
    *end = ':';
    needs_comma_ = false;
    commit(end + 1);
    return *this;
  }

  /// For a short name that is written with its quotes and its colon.
  [[gnu::always_inline]] Writer& key(Raw name) {
    const auto* const end = std::ranges::copy(name.text, begin_value(name.text.size())).out;
    needs_comma_ = false;
    commit(end);
    return *this;
  }

  Writer& member(std::string_view name, const auto& content) {
    key(name).value(content);
    return *this;
  }

  void object(std::invocable auto write_members) {
    open('{');
    write_members();
    close('}');
  }

  void array(std::invocable auto write_values) {
    open('[');
    write_values();
    close(']');
  }

  /// An array of values that have their commas.
  void array_of(Raw values) {
    array([&] { value(values); });
  }

private:
  static constexpr std::size_t buffer_bytes = 512;
  static constexpr std::size_t number_bytes = 40;
  /// The longest piece that goes through the buffer.
  static constexpr std::size_t piece_bytes = buffer_bytes / 2;

  /// Where up to `bytes` may be written, to be passed to `commit` afterwards.
  char* room_for(std::size_t bytes) {
    if (used_ + bytes > buffer_bytes) flush();
    return buffer_.data() + used_;
  }

  void commit(const char* end) {
    used_ = end - buffer_.data();
    if (depth_ == 0) flush();
  }

  [[gnu::always_inline]] char* begin_value(std::size_t bytes) {
    const bool needs_comma = depth_ == 0 ? ends_in_value() : needs_comma_;
    auto* const start = room_for(bytes + 1);
    *start = ',';
    return needs_comma ? start + 1 : start;
  }

  void end_value(const char* end) {
    needs_comma_ = true;
    commit(end);
  }

  void open(char bracket) {
    auto* const start = begin_value(1);
    *start = bracket;
    ++depth_;
    needs_comma_ = false;
    commit(start + 1);
  }

  void close(char bracket) {
    auto* const start = room_for(1);
    *start = bracket;
    --depth_;
    end_value(start + 1);
  }

  /// Returns the end, which has room for one more byte.
  [[gnu::always_inline]] char* put_string(std::string_view text) {
    if (text.size() > piece_bytes) return put_escaped(text);
    auto* const start = begin_value(text.size() + 3);
    if (!copy_if_plain(text, start + 1)) return put_escaped(text);
    start[0] = start[text.size() + 1] = '"';
    return start + text.size() + 2;
  }

  char* put_escaped(std::string_view text);
  void write_any_double(double real);
  /// For a value that is appended to the string itself.
  std::string& begin_long_value();
  bool ends_in_value() const;
  void flush();

  std::string& out_;
  std::size_t used_ = 0;
  std::size_t depth_ = 0;
  bool needs_comma_ = false;
  std::array<char, buffer_bytes> buffer_;
};

}  // namespace riffle::json
