// What goes in comes out, starting from JSON and starting from BSON.

#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/target.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/codec/to_json.hpp"
#include "support/plain_json.hpp"

namespace riffle::fuzz {
namespace {

json::Tree tree_of(std::string_view text) {
  json::Tree tree;
  tree.parse(text);
  return tree;
}

bson::Document stored(const json::Tree& tree) {
  if (!tree.root().is(json::Kind::object)) throw bad_field("data", "must be an object");
  return codec::data_to_bson(tree.root(), {});
}

std::string shown(bson::View document) {
  std::string text;
  json::Writer out{text};
  codec::write_object(out, document);
  require(std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }),
          "JSON has no control characters");
  require(text == testing::plain_json(document), "the JSON is that of a plain writer");
  return text;
}

/// By the C library, which riffle does not use for numbers.
bool is_same_number(json::Value sent, json::Value back) {
  const std::string first{sent.text()};
  const std::string second{back.text()};
  if (sent.is_integer()) return back.is_integer() && std::stoll(first) == std::stoll(second);
  const auto bits = [](const std::string& text) {
    return std::bit_cast<std::uint64_t>(std::strtod(text.c_str(), nullptr));
  };
  return !back.is_integer() && bits(first) == bits(second);
}

/// A wrapper has many spellings, so an object that may be one is not looked into.
bool is_same_json(json::Value sent, json::Value back) {
  if (sent.size() > 0 && sent.begin().key().starts_with('$')) return true;
  if (sent.kind() != back.kind() || sent.size() != back.size()) return false;
  if (sent.is(json::Kind::number)) return is_same_number(sent, back);
  auto other = back.begin();
  for (const auto member : sent) {
    if (member.key() != other.key() || !is_same_json(member, other)) return false;
    ++other;
  }
  return sent.text() == back.text();
}

void check_json(std::string_view input) {
  const auto document = unless_refused([input] { return stored(tree_of(input)); });
  if (!document) return;
  require(bson::View::is_valid(document->view().bytes()), "the BSON is valid");
  const auto text = shown(*document);
  require(is_same_json(tree_of(input).root(), tree_of(text).root()), "what goes in comes out");
  require(shown(stored(tree_of(text))) == text, "what came out can be put again unchanged");
}

/// Whether JSON can tell the value from every other of its type.
bool has_one_spelling(const bson::Element& value) {
  if (value.is(BSON_TYPE_DOUBLE)) return !std::isnan(bson_iter_double(value.get()));
  if (value.is(BSON_TYPE_UTF8)) {
    return bson_utf8_validate(value.text()->begin(), value.text()->size(), true) &&
           value.text()->find("\xC0\x80") == std::string_view::npos;
  }
  constexpr std::array exact{BSON_TYPE_INT32,     BSON_TYPE_DATE_TIME, BSON_TYPE_OID,
                             BSON_TYPE_TIMESTAMP, BSON_TYPE_BINARY,    BSON_TYPE_NULL,
                             BSON_TYPE_MINKEY,    BSON_TYPE_MAXKEY,    BSON_TYPE_UNDEFINED};
  return std::ranges::count(exact, value.type()) > 0;
}

void check_values_read_back(bson::View document) {
  for (const auto& value : document) {
    check_values_read_back(value.members());
    if (!has_one_spelling(value) && !value.is(BSON_TYPE_INT64)) continue;
    const auto alone = bson::object("v", value);
    const auto back = codec::member_to_bson("v", tree_of(shown(alone)).root().begin());
    // An integer is stored in 32 bits where it fits.
    require(value.is(BSON_TYPE_INT64) ? back.view().integer("v") == alone.view().integer("v")
                                      : back == alone,
            "a value reads back bit for bit");
  }
}

void check_bson(std::string_view elements) {
  const auto bytes = document_with(elements);
  if (!bytes) return;
  try {
    tree_of(shown(bson::View{*bytes}));
  } catch (const Error& error) {
    require(error.code() == Code::too_large, "any document comes out as JSON");
  }
  check_values_read_back(bson::View{*bytes});
}

Texts json_seeds() {
  return {R"({"temp":21.3,"whole":1018.0,"tiny":5e-324,"zero":-0.0,"big":-9223372036854775808})",
          R"({"":[[],{},null,true],"a.b":"0042","$x":"\u0000\ud83d\ude00\"é\u009b\n"})",
          R"({"a":{"$date":"2021-01-13T16:18:24.25+08:00"},"b":{"$date":{"$numberLong":"-1"}}})",
          R"({"a":{"$numberInt":"1"},"b":{"$numberDouble":"NaN"},"c":{"$numberDecimal":"1.10"}})",
          R"({"a":{"$binary":{"base64":"AAE=","subType":"2"}},"b":{"$timestamp":{"t":1,"i":0}}})",
          R"({"a":{"$regularExpression":{"pattern":"^a","options":"mi"}},"b":{"$symbol":"s"}})",
          R"({"a":{"$code":"f","$scope":{"x":{"$code":"g"}}},"b":{"$undefined":true}})",
          R"({"a":{"$dbPointer":{"$ref":"c","$id":{"$oid":"5c0f21fe4f644bd639fbbde7"}}}})",
          R"({"a":{"$minKey":1},"b":{"$maxKey":1},"c":{"$numberLong":"4294967296"}})"};
}

Texts bson_seeds() {
  auto seeds = json_seeds();
  for (auto& seed : seeds) seed = elements_of(stored(tree_of(seed)));
  return seeds;
}

}  // namespace

const Target json_to_bson{"json-to-bson", json_seeds, check_json};
const Target bson_to_json{"bson-to-json", bson_seeds, check_bson};

}  // namespace riffle::fuzz
