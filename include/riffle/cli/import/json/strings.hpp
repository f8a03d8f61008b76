#pragma once

#include <utility>

namespace riffle::cli {

/// Follows JSON text a character at a time, to tell its strings from the rest.
class StringTracker {
public:
  /// Whether the next character is part of a string, as its quotes are.
  bool takes(char c) {
    if (std::exchange(is_escaped_, false)) return true;
    is_escaped_ = is_inside_ && c == '\\';
    if (c == '"') is_inside_ = !is_inside_;
    return is_inside_ || c == '"';
  }

private:
  bool is_inside_ = false;
  bool is_escaped_ = false;
};

}  // namespace riffle::cli
