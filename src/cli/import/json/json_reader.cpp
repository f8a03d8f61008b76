#include "riffle/cli/import/json/json_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

/// Follows JSON a character at a time, to where its first object closes.
class Nesting {
public:
  bool closes_at(char c) {
    if (strings_.takes(c)) return false;
    if (c == '{') ++depth_;
    return c == '}' && --depth_ == 0;
  }

private:
  int depth_ = 0;
  StringTracker strings_;
};

bool is_one_a_line(std::string_view text) {
  const auto first = trimmed(first_line(trimmed(text)));
  return !first.starts_with('[') &&
         !(first.starts_with('{') && (first.ends_with('{') || first.ends_with('[')));
}

}  // namespace

JsonReader::JsonReader(TextStream& text, const std::optional<std::string>& rows_path)
    : text_(text), by_line_(!rows_path && is_one_a_line(text.ahead())), finder_(rows_path) {}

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
  if (!(finder_ ? skip_to_array_item() : skip_all_of(" \t\r\n[],"))) return {};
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

bool JsonReader::skip_to_array_item() {
  while (skip_all_of(is_in_array_ ? " \t\r\n," : "")) {
    const auto ahead = text_.ahead();
    if (is_in_array_ && !ahead.starts_with(']')) return true;
    if (std::exchange(is_in_array_, false)) {
      text_.take(1);
      continue;
    }
    const auto* bracket =
        std::ranges::find_if(ahead, [this](char c) { return finder_->opens_at(c); });
    is_in_array_ = bracket != ahead.end();
    has_found_array_ |= is_in_array_;
    text_.take(bracket - ahead.begin() + 1);
  }
  if (is_in_array_) throw input_error(text_.line(), "the input ends inside the array of rows");
  if (has_found_array_) return false;
  throw UsageError{
      fmt::format("--rows names {}, but the input has no array there", cite(finder_->path()))};
}

/// Returns whether anything follows.
bool JsonReader::skip_all_of(std::string_view characters) {
  do {
    text_.take(text_.ahead().find_first_not_of(characters));
  } while (text_.ahead().empty() && text_.read_more());
  return !text_.ahead().empty();
}

}  // namespace riffle::cli
