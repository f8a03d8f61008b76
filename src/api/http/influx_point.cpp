#include "api/http/influx_point.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include <boost/container/small_vector.hpp>
#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/report.hpp"

namespace riffle::api::http {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view blanks = " \t\r";
constexpr std::array<std::string_view, 5> true_words{"t", "T", "true", "True", "TRUE"};
constexpr std::array<std::string_view, 5> false_words{"f", "F", "false", "False", "FALSE"};

struct TimestampUnit {
  std::string_view precision;
  std::chrono::nanoseconds length;
};

/// The usual name of a unit comes before its other names.
constexpr auto timestamp_units = std::to_array<TimestampUnit>({{"ns", std::chrono::nanoseconds{1}},
                                                               {"n", std::chrono::nanoseconds{1}},
                                                               {"", std::chrono::nanoseconds{1}},
                                                               {"us", std::chrono::microseconds{1}},
                                                               {"u", std::chrono::microseconds{1}},
                                                               {"µ", std::chrono::microseconds{1}},
                                                               {"ms", std::chrono::milliseconds{1}},
                                                               {"s", std::chrono::seconds{1}},
                                                               {"m", std::chrono::minutes{1}},
                                                               {"h", std::chrono::hours{1}}});

/// The characters that have a meaning in one part of a point, unless a backslash is before them.
using IsSpecial = bool (*)(char);
constexpr bool is_special_in_measurement(char c) { return c == ',' || c == ' '; }
constexpr bool is_special_in_name(char c) { return c == ',' || c == ' ' || c == '='; }
constexpr bool is_special_in_string(char c) { return c == '"'; }

/// A backslash before any other character is itself.
template <IsSpecial is_special>
bool has_escape_at(std::string_view text, std::size_t at) {
  return text[at] == '\\' && at + 1 < text.size() &&
         (text[at + 1] == '\\' || is_special(text[at + 1]));
}

/// Removes all before the first special character, and returns it without its escapes.
template <IsSpecial is_special>
std::string take_unescaped(std::string_view& text) {
  std::string taken;
  std::size_t at = 0;
  for (; at < text.size() && !is_special(text[at]); ++at) {
    if (has_escape_at<is_special>(text, at)) ++at;
    taken += text[at];
  }
  text.remove_prefix(at);
  return taken;
}

bool skip(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
}

/// Where the string that opens at `quote` is closed, if it is and a field can end there.
std::size_t find_closing_quote(std::string_view text, std::size_t quote) {
  auto at = quote + 1;
  while (at < text.size() && text[at] != '"')
    at += has_escape_at<is_special_in_string>(text, at) ? 2 : 1;
  if (at == text.size()) return nowhere;
  const bool ends_field =
      at + 1 == text.size() || std::string_view{", \t\r\n"}.find(text[at + 1]) != nowhere;
  return ends_field ? at : nowhere;
}

/// Of the point that `text` begins with, without its newline.
std::size_t size_of_point(std::string_view text) {
  const auto first_line = text.substr(0, text.find('\n'));
  if (first_line.starts_with('#') || first_line.find('"') == nowhere) return first_line.size();
  bool is_past_tags = false;
  std::size_t at = 0;
  for (; at < text.size() && text[at] != '\n'; ++at) {
    if (has_escape_at<is_special_in_name>(text, at)) {
      ++at;
    } else if (text[at] == ' ') {
      is_past_tags = true;
    } else if (is_past_tags && text.substr(at).starts_with("=\"")) {
      if (const auto closing = find_closing_quote(text, at + 1); closing != nowhere) at = closing;
    }
  }
  return at;
}

Error bad_part(std::string_view kind, std::string_view name, std::string_view complaint) {
  return {Code::bad_request, fmt::format("the {} {} {}", kind, cite(name), complaint)};
}

/// Removes a key and its `=`.
std::string take_key(std::string_view& text, std::string_view kind) {
  auto key = take_unescaped<is_special_in_name>(text);
  if (key.empty()) throw Error{Code::bad_request, fmt::format("a {} has no name", kind)};
  if (!skip(text, '=')) throw bad_part(kind, key, "has no = and value");
  return key;
}

void read_tags(std::string_view& text, Point& point) {
  while (skip(text, ',')) {
    auto key = take_key(text, "tag");
    auto value = take_unescaped<is_special_in_name>(text);
    if (text.starts_with('=')) throw bad_part("tag", key, "has a = without a backslash before it");
    if (value.empty()) throw bad_part("tag", key, "has no value");
    point.tags.emplace_back(std::move(key), std::move(value));
  }
  std::ranges::sort(point.tags);
  const auto twice =
      std::ranges::adjacent_find(point.tags, {}, [](auto& tag) -> auto& { return tag.first; });
  if (twice != point.tags.end()) throw bad_part("tag", twice->first, "is given twice");
}

void add_unquoted(bson::Builder& fields, std::string_view key, std::string_view value) {
  if (const auto real = to_number<double>(value); real && std::isfinite(*real)) {
    fields.add(key, *real);
    return;
  }
  const auto digits = value.substr(0, value.size() - 1);
  const bool is_integer = value.ends_with('i') || (value.ends_with('u') && !value.starts_with('-'));
  if (const auto integer = to_number<std::int64_t>(digits); integer && is_integer) {
    fields.add_compact(key, *integer);
  } else if (std::ranges::count(true_words, value) > 0) {
    fields.add(key, true);
  } else if (std::ranges::count(false_words, value) > 0) {
    fields.add(key, false);
  } else {
    throw bad_part("field", key,
                   fmt::format("must be a finite number, an integer of 64 signed bits with i or u "
                               "after it, true, false, or text in double quotes, not {}",
                               cite(value)));
  }
}

void read_field(std::string_view& text, bson::Builder& fields) {
  const auto key = take_key(text, "field");
  if (key.find('\0') != nowhere) throw bad_part("field", key, "has a NUL in its name");
  if (skip(text, '"')) {
    fields.add(key, take_unescaped<is_special_in_string>(text));
    if (!skip(text, '"')) throw bad_part("field", key, "has no closing quote");
  } else {
    add_unquoted(fields, key, take_while(text, std::not_fn(is_special_in_measurement)));
  }
}

bson::Document read_fields(std::string_view& text) {
  bson::Builder fields;
  do {
    read_field(text, fields);
  } while (skip(text, ','));
  boost::container::small_vector<std::string_view, 16> keys;
  for (const auto& field : fields.view()) keys.push_back(field.key());
  std::ranges::sort(keys);
  const auto twice = std::ranges::adjacent_find(keys);
  if (twice != keys.end()) throw bad_part("field", *twice, "is given twice");
  return fields.document();
}

/// For a timestamp that lies in January 1970. Throws if it is a likely time in another unit.
void check_unit_is_meant(std::int64_t timestamp) {
  using std::chrono::year;
  constexpr auto earliest = std::chrono::sys_days{year{2000} / 1 / 1}.time_since_epoch();
  constexpr auto end = std::chrono::sys_days{year{2100} / 1 / 1}.time_since_epoch();
  for (const auto& [precision, length] : timestamp_units) {
    if (timestamp < earliest / length || timestamp >= end / length) continue;
    const Instant meant{std::chrono::floor<Duration>(timestamp * length)};
    throw bad_part(
        "timestamp", std::to_string(timestamp),
        fmt::format("lies in January 1970; for {}, send precision={}", to_text(meant), precision));
  }
}

}  // namespace

std::optional<PointText> PointSplitter::next() {
  while (!rest_.empty()) {
    skip_blanks(rest_);
    const auto text = rest_.substr(0, size_of_point(rest_));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    const auto line = std::exchange(line_, line_ + 1 + std::ranges::count(text, '\n'));
    if (text.empty() || text.starts_with('#')) continue;
    return PointText{line, text.substr(0, text.find_last_not_of(blanks) + 1)};
  }
  return std::nullopt;
}

Point Point::parse(std::string_view text) {
  if (!is_utf8(text)) throw Error{Code::bad_request, "it is not UTF-8"};
  Point point{.measurement = take_unescaped<is_special_in_measurement>(text)};
  if (point.measurement.empty()) throw Error{Code::bad_request, "it has no measurement"};
  read_tags(text, point);
  skip_blanks(text);
  if (text.empty()) throw Error{Code::bad_request, "it has no field"};
  point.fields = read_fields(text);
  if (text.empty()) return point;
  if (!skip(text, ' '))
    throw Error{Code::bad_request, "a closing quote is followed by " + cite(text)};
  skip_blanks(text);
  point.timestamp = to_number<std::int64_t>(text);
  if (!point.timestamp) throw bad_part("timestamp", text, "is not an integer of 64 bits");
  return point;
}

std::string Point::node(std::span<const std::string> node_tags) const {
  auto named = tags.end();
  for (const auto& wanted : node_tags) {
    named = std::ranges::find_if(tags, [&](const auto& tag) { return tag.first == wanted; });
    if (named != tags.end()) break;
  }
  auto text = named == tags.end() ? "" : named->second;
  for (auto tag = tags.begin(); tag != tags.end(); ++tag) {
    if (tag == named) continue;
    if (!text.empty()) text += ',';
    text.append(tag->first).append("=").append(tag->second);
  }
  if (tags.empty()) text = measurement;
  if (is_node(text)) return text;
  throw bad_part("node", text,
                 fmt::format("that its tags make must be up to {} bytes without control "
                             "characters; send fewer tags",
                             node_bytes));
}

std::optional<PointTime> Point::time(std::chrono::nanoseconds unit) const {
  if (!timestamp) return std::nullopt;
  if (*timestamp < 0 ||
      *timestamp > (end_of_time.time_since_epoch() - std::chrono::nanoseconds{1}) / unit) {
    throw bad_part("timestamp", std::to_string(*timestamp),
                   "does not lie from 1970 to 2106; is the precision right?");
  }
  const PointTime time{*timestamp * unit};
  if (time < std::chrono::sys_days{std::chrono::year{1970} / 2 / 1})
    check_unit_is_meant(*timestamp);
  return time;
}

std::chrono::nanoseconds unit_of_precision(std::string_view precision) {
  const auto* unit = std::ranges::find(timestamp_units, precision, &TimestampUnit::precision);
  if (unit != timestamp_units.end()) return unit->length;
  throw bad_field("precision",
                  fmt::format("must be ns, us, ms, s, m or h, not {}", cite(precision)));
}

}  // namespace riffle::api::http
