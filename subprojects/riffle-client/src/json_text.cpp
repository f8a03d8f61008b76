// The parts of Json that Boost.JSON does: checking text, and escaping strings both ways.

#include <algorithm>
#include <limits>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "riffle/client/error.hpp"
#include "riffle/client/json.hpp"

namespace riffle::client {
namespace {

namespace json = boost::json;

constexpr std::size_t deepest_nesting = 200;

struct IgnoringHandler {
  static constexpr auto max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr auto max_array_size = max_object_size;
  static constexpr auto max_key_size = max_object_size;
  static constexpr auto max_string_size = max_object_size;

  static constexpr auto ignore = [](const auto&...) { return true; };
  static constexpr auto ignore_text = [](json::string_view, const auto&...) { return true; };
  static constexpr auto ignore_number = [](auto, json::string_view, const auto&) { return true; };

  static constexpr auto on_document_begin = ignore, on_document_end = ignore;
  static constexpr auto on_object_begin = ignore, on_object_end = ignore;
  static constexpr auto on_array_begin = ignore, on_array_end = ignore;
  static constexpr auto on_bool = ignore, on_null = ignore;
  static constexpr auto on_key_part = ignore_text, on_key = ignore_text;
  static constexpr auto on_string_part = ignore_text, on_string = ignore_text;
  static constexpr auto on_comment_part = ignore_text, on_comment = ignore_text;
  static constexpr auto on_number_part = ignore_text;
  static constexpr auto on_int64 = ignore_number, on_uint64 = ignore_number;
  static constexpr auto on_double = ignore_number;
};

bool needs_escape(char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; }

}  // namespace

Json Json::checked(std::string_view text) {
  json::parse_options options;
  options.max_depth = deepest_nesting;
  options.numbers = json::number_precision::none;
  json::basic_parser<IgnoringHandler> parser{options};
  boost::system::error_code error;
  const auto read = parser.write_some(false, text.data(), text.size(), error);
  if (!error && read != text.size()) error = json::error::extra_data;
  if (error) {
    throw Error{Code::bad_json,
                "not JSON: " + error.message() + " at byte " + std::to_string(read + 1)};
  }
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(text.find_first_not_of(space));
  return Json{text.substr(0, text.find_last_not_of(space) + 1)};
}

std::string Json::string() const {
  if (!is_string()) return {};
  if (text_.find('\\') == std::string_view::npos) {
    return std::string{text_.substr(1, text_.size() - 2)};
  }
  boost::system::error_code error;
  const auto value = json::parse(text_, error);
  return error ? std::string{} : std::string{value.get_string()};
}

void append_quoted(std::string& out, std::string_view text) {
  if (std::ranges::any_of(text, needs_escape)) {
    out += json::serialize(json::string_view{text});
    return;
  }
  out += '"';
  out += text;
  out += '"';
}

}  // namespace riffle::client
