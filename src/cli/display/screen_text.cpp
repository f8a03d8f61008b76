#include "riffle/cli/display/screen_text.hpp"

#include <utf8proc.h>

#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

std::size_t take_width(std::string_view& text) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(take_character(text).value_or(U'?')));
}

}  // namespace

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
