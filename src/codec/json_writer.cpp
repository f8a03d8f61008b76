#include "riffle/codec/json_writer.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::json {
namespace {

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

void Writer::write_any_double(double real) {
  if (!std::isfinite(real)) {
    const auto* infinity = real > 0 ? "Infinity" : "-Infinity";
    object([&] { member("$numberDouble", std::isnan(real) ? "NaN" : infinity); });
    return;
  }
  end_value(put_shortest(begin_value(number_bytes), number_bytes, real));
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
  if (out_.empty()) return false;
  const char last = out_.back();
  return last != ',' && last != ':' && last != '{' && last != '[';
}

void Writer::flush() { out_.append(buffer_.data(), std::exchange(used_, 0)); }

}  // namespace riffle::json
