#pragma once

#include <string_view>

#include "riffle/base/text.hpp"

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

}  // namespace riffle
