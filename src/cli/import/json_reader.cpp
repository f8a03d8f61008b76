#include "cli/import/json_reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/stored_id.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/client/error.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::cli {
namespace {

using client::Json;

/// As in `\u0041`.
constexpr std::size_t longest_escape = 6;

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

/// The scalar inside wrappers such as `{"$date":{"$numberLong":"…"}}`.
Json unwrapped(Json value) {
  if (!value.is_object()) return value;
  const auto members = value.members();
  return members.size() == 1 && members[0].name.starts_with('$') ? unwrapped(members[0].value)
                                                                 : value;
}

/// Extended JSON has had two forms of binary data.
std::optional<std::string> uuid_in(Json value) {
  const auto binary = value["$binary"];
  const auto base64 = binary.is_object() ? binary["base64"] : binary;
  const auto subtype = binary.is_object() ? binary["subType"] : value["$type"];
  if (!base64.is_string() || !subtype.is_string()) return std::nullopt;
  return uuid_of_binary(base64.string(), subtype.string());
}

/// Turns a word into null wherever it stands outside strings, and returns whether it did.
bool replace_bare_word(std::string& text, std::string_view word) {
  if (text.find(word) == std::string::npos) return false;
  std::string replaced;
  StringTracker strings;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_word = !strings.takes(rest.front()) && rest.starts_with(word);
    replaced += is_word ? "null" : rest.substr(0, 1);
    rest.remove_prefix(is_word ? word.size() : 1);
  }
  return std::exchange(text, replaced) != replaced;
}

}  // namespace

bool ArrayFinder::opens_at(char c) {
  if (strings_.takes(c)) {
    if (last_string_.size() <= longest_escape * path_.size() + 2) last_string_ += c;
    return false;
  }
  if (c == '{') {
    const bool is_on_path =
        paths_.empty() || (!paths_.back().empty() && lies_within(path_, paths_.back()));
    if (other_objects_ == 0 && is_on_path) {
      paths_.emplace_back();
    } else {
      ++other_objects_;
    }
  } else if (c == '}' && other_objects_ > 0) {
    --other_objects_;
  } else if (c == '}' && !paths_.empty()) {
    paths_.pop_back();
  } else if (c == ':' && other_objects_ == 0 && !paths_.empty()) {
    const auto outer = paths_.size() > 1 ? paths_[paths_.size() - 2] + '.' : "";
    paths_.back() = outer + client::Json{last_string_}.string();
  }
  if (c == ',' || c == ':' || c == '{') last_string_.clear();
  return c == '[' && other_objects_ == 0 && !paths_.empty() && paths_.back() == path_;
}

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

void replace_non_numbers(std::string& text, std::span<const std::string> nulls) {
  replace_bare_word(text, "NaN");
  if (std::ranges::count(nulls, "Infinity") == 0) return;
  replace_bare_word(text, "-Infinity");
  replace_bare_word(text, "Infinity");
}

Json checked_object(std::string_view text) try {
  const auto json = Json::checked(text);
  if (!json.is_object()) throw Error{Code::bad_json, "not a JSON object"};
  return json;
} catch (const client::Error& error) {
  if (std::string copy{text}; replace_bare_word(copy, "Infinity")) {
    throw Error{Code::bad_json,
                "Infinity is no number in JSON; --null Infinity would make it null"};
  }
  throw Error{Code::bad_json, error.what()};
}

std::string scalar_text(Json value) {
  if (auto uuid = value.is_object() ? uuid_in(value) : std::nullopt) return std::move(*uuid);
  value = unwrapped(value);
  if (value.is_null() || value.is_object() || value.is_array()) return {};
  return value.is_string() ? value.string() : std::string{value.text()};
}

/// A `$date` that is a number counts milliseconds, however small it is.
std::string time_text_of(Json value) {
  auto text = scalar_text(value);
  const auto milliseconds = value["$date"].is_null() ? std::nullopt : to_number<std::int64_t>(text);
  return milliseconds ? to_text(Instant{Duration{*milliseconds}}) : std::string{trimmed(text)};
}

bool is_exported_row(const std::vector<Json::Member>& members) {
  const auto count = [&](std::string_view name) {
    return std::ranges::count(members, name, &Json::Member::name);
  };
  const auto data = std::ranges::find(members, "data", &Json::Member::name);
  return count("node") == 1 && count("time") == 1 && count("data") == 1 &&
         data->value.is_object() &&
         3 + count("key") + count("received") + count("change") == std::ssize(members);
}

}  // namespace riffle::cli
