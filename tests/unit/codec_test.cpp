#include <bit>
#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/store/layout/fields.hpp"

namespace riffle::codec {
namespace {

bson::Document stored_data(std::string_view text) {
  json::Tree tree;
  tree.parse(text);
  return data_to_bson(tree.root(), {});
}

std::string shown_data(bson::View document, const Fields& fields = {}) {
  std::string text;
  json::Writer out{text};
  Projection{fields}.write(out, {document, {}});
  return text;
}

std::string field_at_fault(std::string_view text) {
  try {
    stored_data(text);
    return "none";
  } catch (const Error& error) {
    return fmt::format("{} {}", name_of(error.code()), error.field());
  }
}

TEST_CASE("every BSON type has a wrapper that reads back") {
  const auto [wrapper, type] = GENERATE(table<std::string, bson_type_t>({
      {R"({"$date":"2021-01-13T08:18:24.250Z"})", BSON_TYPE_DATE_TIME},
      {R"({"$date":{"$numberLong":"-1"}})", BSON_TYPE_DATE_TIME},
      {R"({"$oid":"5c0f21fe4f644bd639fbbde7"})", BSON_TYPE_OID},
      {R"({"$numberDecimal":"1.10"})", BSON_TYPE_DECIMAL128},
      {R"({"$numberDouble":"-Infinity"})", BSON_TYPE_DOUBLE},
      {R"({"$numberDouble":"NaN"})", BSON_TYPE_DOUBLE},
      {R"({"$binary":{"base64":"AAE=","subType":"80"}})", BSON_TYPE_BINARY},
      {R"({"$binary":{"base64":"","subType":"00"}})", BSON_TYPE_BINARY},
      {R"({"$timestamp":{"t":4294967295,"i":1}})", BSON_TYPE_TIMESTAMP},
      {R"({"$regularExpression":{"pattern":"^a","options":"im"}})", BSON_TYPE_REGEX},
      {R"({"$code":"f"})", BSON_TYPE_CODE},
      {R"({"$code":"f","$scope":{"x":1}})", BSON_TYPE_CODEWSCOPE},
      {R"({"$symbol":"s"})", BSON_TYPE_SYMBOL},
      {R"({"$dbPointer":{"$ref":"c","$id":{"$oid":"5c0f21fe4f644bd639fbbde7"}}})",
       BSON_TYPE_DBPOINTER},
      {R"({"$minKey":1})", BSON_TYPE_MINKEY},
      {R"({"$maxKey":1})", BSON_TYPE_MAXKEY},
      {R"({"$undefined":true})", BSON_TYPE_UNDEFINED},
      {R"({"$date":"soon"})", BSON_TYPE_DOCUMENT},
      {R"({"$date":"2021-01-13T08:18:24.2501Z"})", BSON_TYPE_DOCUMENT},
      {R"({"$oid":"5c0f21fe4f644bd639fbbde7","and":1})", BSON_TYPE_DOCUMENT},
      {R"({"$numberDecimal":"1.0000000000000000000000000000000000000001"})", BSON_TYPE_DOCUMENT},
      {R"({"$binary":{"base64":"A","subType":"00"}})", BSON_TYPE_DOCUMENT},
      {R"({"$regularExpression":{"pattern":"a","options":"g"}})", BSON_TYPE_DOCUMENT},
  }));
  const auto text = R"({"v":)" + wrapper + "}";
  CAPTURE(text);
  const auto document = stored_data(text);
  CHECK(document.view().find("v")->type() == type);
  CHECK(shown_data(document) == text);
}

TEST_CASE("canonical number wrappers are read as numbers") {
  CHECK(shown_data(stored_data(R"({"a":{"$numberInt":"1"},"b":{"$numberLong":"2"},
                                   "c":{"$numberDouble":"3"}})")) == R"({"a":1,"b":2,"c":3.0})");
}

TEST_CASE("any double and any integer survives JSON bit for bit") {
  std::mt19937_64 random{1};
  for (int i = 0; i < 5'000; ++i) {
    const auto real = std::bit_cast<double>(random() >> (i % 3 == 0 ? 12 : 0));
    if (std::isnan(real)) continue;
    bson::Builder original;
    original.add("d", i % 5 == 0 ? std::trunc(real) : real);
    original.add_compact("i", static_cast<std::int64_t>(random()) >> (i % 64));
    REQUIRE(stored_data(shown_data(original.view())) == original.document());
  }
}

TEST_CASE("a value that would not survive is refused by its field") {
  CHECK(field_at_fault(R"({"a":{"b":[0,9223372036854775808]}})") == "bad_request data.a.b.1");
  CHECK(field_at_fault(R"({"a":1e999})") == "bad_request data.a");
  CHECK(field_at_fault(R"({"a":1e-999})") == "bad_request data.a");
  CHECK(field_at_fault(R"({"a":{"b":1,"b":1}})") == "bad_request data.a.b");
  CHECK(field_at_fault(R"({"a\u0000":1})").starts_with("bad_request data.a"));
  CHECK(field_at_fault(R"({"_riffle_x":1})") == "bad_request data._riffle_x");
  CHECK(field_at_fault(R"({"a":{"$timestamp":{"t":0,"i":0}}})") == "bad_request data.a");
  CHECK(field_at_fault(R"({"a":[{"$timestamp":{"t":0,"i":0}}]})") == "none");
  const auto nested = [](int arrays) {
    return R"({"a":)" + std::string(arrays, '[') + std::string(arrays, ']') + "}";
  };
  CHECK(field_at_fault(nested(63)) == "none");
  CHECK(field_at_fault(nested(64)).starts_with("too_large"));
  std::string scopes = "{}";
  for (int i = 0; i < 32; ++i) scopes.insert(0, R"({"v":{"$code":"f","$scope":)").append("}}");
  CHECK(field_at_fault(scopes).starts_with("too_large"));
}

TEST_CASE("stored text that is no UTF-8, or would drive a terminal, comes out as safe JSON") {
  CHECK(shown_data(bson::object("a\xFF", "\x1B[2J\xC2\x9B é")) == R"({"a�":"\u001b[2J\u009b é"})");
}

TEST_CASE("bytes from outside are no document if a part is damaged or they nest too deep") {
  const auto sound = bson::object("text", "\xFF", "_id", bson::array(1)).release();
  CHECK(bson::View::is_valid(sound));
  // The array's terminator, and its item's type.
  auto damaged = sound;
  damaged[damaged.size() - GENERATE(2, 9)] = '\x42';
  CHECK_FALSE(bson::View::is_valid(damaged));

  bson::Document nested;
  for (int depth = 1; depth < 200; ++depth) nested = bson::object("", nested);
  CHECK(bson::View::is_valid(nested.view().bytes()));
  CHECK_FALSE(bson::View::is_valid(bson::object("", nested).view().bytes()));
}

TEST_CASE("a path names a top-level key as written, else steps into objects") {
  const auto data =
      stored_data(R"({"pm2.5":1,"pm2":{"5":2},"a":{"b":{"c":3,"d":4}},"l":[{"x":5}]})");
  CHECK(shown_data(data, {{"pm2.5"}}) == R"({"pm2.5":1})");
  CHECK(shown_data(data, {{"a.b.d", "l.0", "l.x", "none"}}) == R"({"a":{"b":{"d":4}}})");
  CHECK(shown_data(data, {{"a.b.c", "a"}}) == R"({"a":{"b":{"c":3,"d":4}}})");
}

// Worked out apart from riffle, from the description in docs/stored-format.md.
TEST_CASE("derived ids never change") {
  const auto id = [](std::string_view node, std::int64_t time, std::string_view data) {
    return to_hex(store::derived_id(node, Instant{Duration{time}}, {stored_data(data), {}}, 0));
  };
  CHECK(id("", 0, "{}") == "00000000b6a703f2c72c8c12");
  CHECK(id("a", 1610525904250, R"({"t":1})") == "5ffeacd05de16a1a006bde59");
  CHECK(id("a", 1610525904250, R"({"t":{"$numberLong":"1"}})") == "5ffeacd05de16a1a006bde59");
  CHECK(id("a", 1610525904250, R"({"t":1.0})") == "5ffeacd069d79cb585143b0d");
  CHECK(id("a", 1610525904250, R"({"z":[{"y":null,"x":"é"}],"b":true})") ==
        "5ffeacd0b59d647a6bb52fec");
}

}  // namespace
}  // namespace riffle::codec
