#include "riffle/codec/json_writer.hpp"

#include <algorithm>
#include <cmath>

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

/// Appends a reading such as 21.3 several times as fast as `to_chars` would, if `real` is one.
/// Decimals of up to 15 digits are all different doubles, so no shorter one reads back the same.
bool append_short_decimal(std::string& out, double real) {
  constexpr std::uint32_t million = 1'000'000;
  const auto size = std::abs(real);
  if (size >= 1e9) return false;
  const auto millionths = static_cast<std::int64_t>(size * million + 0.25);
  if (static_cast<double>(millionths) / million != size) return false;
  if (std::signbit(real)) out += '-';
  std::array<char, 9> whole{};
  const auto* end = std::to_chars(whole.begin(), whole.end(), static_cast<std::uint32_t>(size)).ptr;
  for (const char digit : std::string_view{whole.data(), end}) out += digit;
  out += '.';
  auto fraction = static_cast<std::uint32_t>(millionths % million);
  do {
    out += static_cast<char>('0' + fraction * 10 / million);
    fraction = fraction * 10 % million;
  } while (fraction != 0);
  return true;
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

void Writer::value(std::string_view text) {
  next() += '"';
  while (true) {
    const std::size_t plain = std::ranges::find_if_not(text, is_plain_ascii) - text.begin();
    out_ += text.substr(0, plain);
    if (plain == text.size()) break;
    text.remove_prefix(plain);
    append_special(out_, text);
  }
  out_ += '"';
}

void Writer::value(double real) {
  if (!std::isfinite(real)) {
    const auto* infinity = real > 0 ? "Infinity" : "-Infinity";
    object([&] { member("$numberDouble", std::isnan(real) ? "NaN" : infinity); });
    return;
  }
  if (append_short_decimal(next(), real)) return;
  std::array<char, 32> digits{};
  const std::string_view text{digits.data(), std::to_chars(digits.begin(), digits.end(), real).ptr};
  out_ += text;
  if (std::ranges::none_of(text, [](char c) { return c == '.' || c == 'e'; })) out_ += ".0";
}

void Writer::value(Instant time) {
  next() += '"';
  append_time(out_, time);
  out_ += '"';
}

}  // namespace riffle::json
