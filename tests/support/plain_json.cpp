#include "support/plain_json.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <map>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/codec/to_json.hpp"

namespace riffle::testing {
namespace {

std::string plain_double(double real) {
  if (std::isnan(real)) return R"({"$numberDouble":"NaN"})";
  if (std::isinf(real))
    return fmt::format(R"({{"$numberDouble":"{}Infinity"}})", real < 0 ? "-" : "");
  std::array<char, 400> digits{};
  // A number from 0.000001 to a billion with up to six decimals is never given an exponent.
  const bool is_reading = std::abs(real) < 1e9 && std::stod(fmt::format("{:.6f}", real)) == real;
  if (is_reading) {
    std::to_chars(digits.begin(), digits.end(), real, std::chars_format::fixed);
  } else {
    std::to_chars(digits.begin(), digits.end(), real);
  }
  const std::string text{digits.data()};
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string plain_members(bson::View document, bool has_keys);

/// The types that are wrapped in an object have no fast way of their own, so riffle writes them.
std::string plain_value(const bson_iter_t& value, bson::View document) {
  std::uint32_t size = 0;
  const std::uint8_t* inner = nullptr;
  const auto inner_view = [&] { return bson::View{{reinterpret_cast<const char*>(inner), size}}; };
  switch (bson_iter_type(&value)) {
    case BSON_TYPE_DOUBLE: return plain_double(bson_iter_double(&value));
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64: return std::to_string(bson_iter_as_int64(&value));
    case BSON_TYPE_BOOL: return bson_iter_bool(&value) ? "true" : "false";
    case BSON_TYPE_NULL: return "null";
    case BSON_TYPE_UTF8: {
      const char* text = bson_iter_utf8(&value, &size);
      return plain_json(std::string_view{text, size});
    }
    case BSON_TYPE_DOCUMENT:
      bson_iter_document(&value, &size, &inner);
      return plain_json(inner_view());
    case BSON_TYPE_ARRAY:
      bson_iter_array(&value, &size, &inner);
      return '[' + plain_members(inner_view(), false) + ']';
    default: break;
  }
  std::string text;
  json::Writer out{text};
  for (const auto& element : document) {
    if (element.key().data() == bson_iter_key(&value)) codec::write_value(out, element);
  }
  return text;
}

std::string plain_members(bson::View document, bool has_keys) {
  const bson::Borrowed borrowed{document};
  bson_iter_t member;
  bson_iter_init(&member, borrowed.get());
  std::string text;
  while (bson_iter_next(&member)) {
    if (!text.empty()) text += ',';
    if (has_keys) text += plain_json(bson_iter_key(&member)) + ':';
    text += plain_value(member, document);
  }
  return text;
}

}  // namespace

std::string plain_json(bson::View document) { return '{' + plain_members(document, true) + '}'; }

std::string plain_json(std::string_view text) {
  static const std::map<char32_t, std::string_view> spellings{{'"', "\\\""}, {'\\', "\\\\"},
                                                              {'\n', "\\n"}, {'\r', "\\r"},
                                                              {'\t', "\\t"}, {U'\uFFFD', "\uFFFD"}};
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto before = text;
    const auto character = take_character(text).value_or(U'\uFFFD');
    if (spellings.contains(character)) {
      quoted += spellings.at(character);
    } else if (character < ' ' || (character >= 0x7F && character < 0xA0)) {
      quoted += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(character));
    } else {
      quoted += before.substr(0, before.size() - text.size());
    }
  }
  return quoted + '"';
}

std::string plain_json(Instant time) {
  const std::time_t seconds = epoch_milliseconds(time) / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  const auto size = std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return fmt::format(R"("{}.{:03}Z")", std::string_view{text.data(), size},
                     epoch_milliseconds(time) % 1000);
}

}  // namespace riffle::testing
