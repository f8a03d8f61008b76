#include "riffle/codec/json_writer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::json {
namespace {

constexpr auto plain_bytes = [] {
  std::array<bool, 256> plain{};
  for (int c = ' '; c <= '~'; ++c) plain.at(c) = c != '"' && c != '\\';
  return plain;
}();

constexpr auto is_plain_ascii = [](char c) { return plain_bytes[static_cast<unsigned char>(c)]; };

/// The digits of each number below a thousand, and in the last byte how many they are.
constexpr auto small_numbers = [] {
  std::array<std::array<char, 4>, 1'000> numbers{};
  for (int number = 0; auto& digits : numbers) {
    for (const int unit : {100, 10, 1}) {
      if (number < unit && unit > 1) continue;
      digits.at(digits.back()++) = static_cast<char>('0' + number / unit % 10);
    }
    ++number;
  }
  return numbers;
}();

/// Copies one word's worth of text, and returns whether it is all plain ASCII.
template <class Word>
bool copy_word(const char* text, char* out) {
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
bool copy_words(std::string_view text, char* out) {
  const auto last = text.size() - sizeof(Word);
  for (std::size_t at = 0; at < last; at += sizeof(Word)) {
    if (!copy_word<Word>(&text[at], out + at)) return false;
  }
  return copy_word<Word>(&text[last], out + last);
}

bool copy_if_plain(std::string_view text, char* out) {
  if (text.size() >= 8) return copy_words<std::uint64_t>(text, out);
  if (text.size() >= 4) return copy_words<std::uint32_t>(text, out);
  return std::ranges::all_of(text, [&out](char c) { return is_plain_ascii(*out++ = c); });
}

/// Writes a reading such as 21.3 several times as fast as `to_chars` would; null if `real` is
/// none. Decimals of up to 15 digits are all different doubles, so no shorter one reads back the
/// same.
char* put_short_decimal(char* out, double real) {
  constexpr std::uint32_t million = 1'000'000;
  constexpr int whole_digits = 9;
  const auto size = std::abs(real);
  if (size >= 1e9) return nullptr;
  const auto millionths = static_cast<std::int64_t>(size * million + 0.25);
  if (static_cast<double>(millionths) / million != size) return nullptr;
  if (std::signbit(real)) *out++ = '-';
  const auto whole = static_cast<std::uint32_t>(size);
  if (whole < small_numbers.size()) {
    const auto& digits = small_numbers[whole];
    std::memcpy(out, digits.data(), digits.size());
    out += digits.back();
  } else {
    out = std::to_chars(out, out + whole_digits, whole).ptr;
  }
  *out++ = '.';
  auto fraction = static_cast<std::uint32_t>(millionths - std::int64_t{whole} * million);
  do {
    const auto digit = fraction / (million / 10);
    *out++ = static_cast<char>('0' + digit);
    fraction = fraction * 10 - digit * million;
  } while (fraction != 0);
  return out;
}

char* put_shortest(char* out, std::size_t room, double real) {
  auto* const end = std::to_chars(out, out + room, real).ptr;
  const bool looks_whole = std::none_of(out, end, [](char c) { return c == '.' || c == 'e'; });
  return looks_whole ? std::ranges::copy(std::string_view{".0"}, end).out : end;
}

/// Moves the first character of `text` to `out`. No control character is written as it is, so
/// a reply is safe to show in a terminal.
void append_special(std::string& out, std::string_view& text) {
  const auto* start = text.begin();
  const auto character = take_character(text);
  switch (character.value_or(U'\uFFFD')) {
    case U'\uFFFD': out += "\uFFFD"; return;
    case '"': out += "\\\""; return;
    case '\\': out += "\\\\"; return;
    case '\n': out += "\\n"; return;
    case '\r': out += "\\r"; return;
    case '\t': out += "\\t"; return;
    default: break;
  }
  if (*character < U'\u00A0') {
    out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*character));
  } else {
    out.append(start, text.begin());
  }
}

}  // namespace

char* Writer::put_string(std::string_view text) {
  if (text.size() > piece_bytes) return put_escaped(text);
  auto* const start = begin_value(text.size() + 3);
  if (!copy_if_plain(text, start + 1)) return put_escaped(text);
  start[0] = start[text.size() + 1] = '"';
  return start + text.size() + 2;
}

char* Writer::put_escaped(std::string_view text) {
  begin_long_value() += '"';
  while (true) {
    const std::size_t plain = std::ranges::find_if_not(text, is_plain_ascii) - text.begin();
    out_ += text.substr(0, plain);
    if (plain == text.size()) break;
    text.remove_prefix(plain);
    append_special(out_, text);
  }
  out_ += '"';
  return buffer_.data();
}

void Writer::value(double real) {
  if (!std::isfinite(real)) {
    const auto* infinity = real > 0 ? "Infinity" : "-Infinity";
    object([&] { member("$numberDouble", std::isnan(real) ? "NaN" : infinity); });
    return;
  }
  auto* const start = begin_value(number_bytes);
  const auto* end = put_short_decimal(start, real);
  end_value(end != nullptr ? end : put_shortest(start, number_bytes, real));
}

void Writer::value(Instant time) {
  auto* end = begin_value(time_text_bytes + 2);
  *end++ = '"';
  end = put_time(end, time);
  *end++ = '"';
  end_value(end);
}

void Writer::value(Raw raw) {
  if (raw.text.size() <= piece_bytes) {
    end_value(std::ranges::copy(raw.text, begin_value(raw.text.size())).out);
    return;
  }
  // It may be megabytes long, and the brackets that follow must not double that.
  constexpr std::size_t closing_bytes = 8;
  auto& out = begin_long_value();
  out.reserve(out.size() + raw.text.size() + closing_bytes);
  out += raw.text;
  end_value(buffer_.data());
}

std::string& Writer::begin_long_value() {
  commit(begin_value(0));
  flush();
  return out_;
}

bool Writer::ends_in_value() const {
  return !out_.empty() && out_.back() != ':' && out_.back() != '{' && out_.back() != '[';
}

void Writer::flush() { out_.append(buffer_.data(), std::exchange(used_, 0)); }

}  // namespace riffle::json
