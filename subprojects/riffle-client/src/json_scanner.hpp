#pragma once

#include <algorithm>
#include <string_view>

namespace riffle::client {

/// Finds where values begin and end in JSON text, without checking or converting them.
class JsonScanner {
public:
  explicit JsonScanner(std::string_view text) : next_(text.begin()), end_(text.end()) {}

  /// Steps into an object or an array, if the next value opens with `bracket`.
  bool enter(char bracket) {
    if (!at_value() || *next_ != bracket) return false;
    ++next_;
    return true;
  }

  /// Steps to the next name or value, unless the object or array ends first.
  bool at_value() {
    next_ = std::find_if_not(next_, end_, is_separator);
    return next_ != end_ && !is_closing(*next_);
  }

  std::string_view take() {
    if (!at_value()) return {};
    const char* start = next_;
    switch (*next_) {
      case '"': skip_string(); break;
      case '{':
      case '[': skip_container(); break;
      default: next_ = std::find_if(next_, end_, ends_scalar);
    }
    return {start, next_};
  }

  /// Steps into an object, and up to the value of one of its members.
  bool seek(std::string_view name);

private:
  static bool is_separator(char c) {
    return c == ',' || c == ':' || static_cast<unsigned char>(c) <= ' ';
  }
  static bool is_closing(char c) { return c == '}' || c == ']'; }
  static bool ends_scalar(char c) { return is_separator(c) || is_closing(c); }

  void skip_string() {
    const char* at = next_ + 1;
    while (at != end_ && *at != '"') at += *at == '\\' && at + 1 != end_ ? 2 : 1;
    next_ = at == end_ ? at : at + 1;
  }

  void skip_container() {
    int depth = 0;
    while (next_ != end_) {
      if (*next_ == '"') {
        skip_string();
        continue;
      }
      const char c = *next_++;
      if (c == '{' || c == '[') ++depth;
      if (is_closing(c) && --depth == 0) return;
    }
  }

  const char* next_;
  const char* end_;
};

}  // namespace riffle::client
