#include "riffle/codec/json_writer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::json {
namespace {

constexpr auto is_plain_ascii = [](char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\';
};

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
    out_.append(text.data(), plain);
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
  std::array<char, 32> digits{};
  const std::string_view text{digits.data(), std::to_chars(digits.begin(), digits.end(), real).ptr};
  next() += text;
  if (std::ranges::none_of(text, [](char c) { return c == '.' || c == 'e'; })) out_ += ".0";
}

void Writer::value(Instant time) {
  next() += '"';
  append_time(out_, time);
  out_ += '"';
}

}  // namespace riffle::json
