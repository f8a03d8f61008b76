#include "riffle/cli/display/screen_text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

bool disturbs_layout(char32_t character) {
  return (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069) || character == 0xFFFE || character == 0xFFFF;
}

std::size_t take_width(std::string_view& text) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(take_character(text).value_or(U'?')));
}

}  // namespace

std::string displayable(std::string_view text) {
  const auto whole = printable(text);
  std::string out;
  for (std::string_view rest = whole; !rest.empty();) {
    const auto* start = rest.begin();
    const auto character = take_character(rest).value_or(0);
    if (disturbs_layout(character)) {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(character));
    } else {
      out.append(start, rest.begin());
    }
  }
  return out;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_width(text);
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  if (width_of(text) <= width) return std::string{text};
  auto rest = text;
  const auto* end = text.begin();
  for (std::size_t used = take_width(rest); used < width; used += take_width(rest)) {
    end = rest.begin();
  }
  return std::string{text.begin(), end} + "…";
}

std::string with_commas(std::size_t count) {
  auto text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

}  // namespace riffle::cli
