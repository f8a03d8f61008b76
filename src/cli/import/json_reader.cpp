#include "riffle/cli/import/json_reader.hpp"

#include <utility>

#include "riffle/base/trim.hpp"

namespace riffle::cli {
namespace {

/// Follows JSON a character at a time, to where its first object closes.
class Nesting {
public:
  bool closes_at(char c) {
    if (std::exchange(escaped_, false)) return false;
    if (c == '"') in_string_ = !in_string_;
    if (in_string_) {
      escaped_ = c == '\\';
      return false;
    }
    if (c == '{') ++depth_;
    return c == '}' && --depth_ == 0;
  }

private:
  int depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

bool is_one_a_line(std::string_view text) {
  const auto first = trimmed(first_line(trimmed(text)));
  return first != "{" && !first.starts_with('[');
}

}  // namespace

JsonReader::JsonReader(TextStream& text) : text_(text), by_line_(is_one_a_line(text.ahead())) {}

std::string_view JsonReader::next() { return by_line_ ? next_line() : next_object(); }

std::string_view JsonReader::next_line() {
  while (true) {
    line_ = text_.line();
    const auto line = text_.take_line();
    const auto row = trimmed(without_byte_order_mark(line));
    if (line.empty() || !row.empty()) return row;
  }
}

std::string_view JsonReader::next_object() {
  if (!skip_between_objects()) return {};
  line_ = text_.line();
  if (!text_.ahead().starts_with('{')) throw input_error(line_, "expected a JSON object");
  Nesting nesting;
  for (std::size_t size = 0;;) {
    for (const char c : text_.ahead().substr(size)) {
      ++size;
      if (nesting.closes_at(c)) return text_.take(size);
    }
    if (!text_.read_more()) throw input_error(line_, "an object opens here, and is not closed");
  }
}

bool JsonReader::skip_between_objects() {
  do {
    text_.take(text_.ahead().find_first_not_of(" \t\r\n[],"));
  } while (text_.ahead().empty() && text_.read_more());
  return !text_.ahead().empty();
}

}  // namespace riffle::cli
