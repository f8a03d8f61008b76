// What is done in line for speed gives the same as the libraries do.

#include <random>
#include <stdexcept>

#include <boost/json/parse.hpp>
#include <catch2/catch_test_macros.hpp>

#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/to_bson.hpp"

namespace riffle {
namespace {

using Spans = std::vector<std::pair<std::string, std::size_t>>;

Spans spans_by_libbson(std::string_view bytes) {
  Spans spans;
  bson_iter_t iterator;
  REQUIRE(bson_iter_init_from_data(&iterator, reinterpret_cast<const std::uint8_t*>(bytes.begin()),
                                   bytes.size()));
  while (bson_iter_next(&iterator)) spans.emplace_back(bson_iter_key(&iterator), iterator.next_off);
  return spans;
}

Spans spans_in_line(std::string_view bytes) {
  Spans spans;
  for (const auto& element : bson::View{bytes}) {
    spans.emplace_back(element.key(), element.bytes().end() - bytes.begin());
  }
  return spans;
}

std::string document_of_every_type() {
  json::Tree tree;
  tree.parse(R"({"":null,"d":1.5,"i":1,"l":5000000000,"s":"text","e":"","b":true,"o":{"a":[1]},
    "t":{"$date":"2020-01-01T00:00:00Z"},"id":{"$oid":"5c0f225e0000000000000000"},
    "n":{"$numberDecimal":"1.1"},"r":{"$regularExpression":{"pattern":"a","options":"i"}},
    "x":{"$binary":{"base64":"AQI=","subType":"00"}},"m":{"$minKey":1},"last":"z"})");
  return codec::data_to_bson(tree.root(), {}).release();
}

TEST_CASE("elements are found where libbson finds them, and never past a damaged document") {
  const auto whole = document_of_every_type();
  CHECK(spans_in_line(whole).size() == 15);
  CHECK(spans_in_line(whole) == spans_by_libbson(whole));

  std::mt19937 random{7};
  for (int round = 0; round < 5'000; ++round) {
    auto bytes = whole;
    bytes[4 + random() % (bytes.size() - 5)] = static_cast<char>(random() % 2 == 0 ? random() : 0);
    const auto spans = spans_in_line(bytes);
    if (!spans.empty()) REQUIRE(spans.back().second < bytes.size());
    if (bson::View::is_valid(bytes)) REQUIRE(spans == spans_by_libbson(bytes));
  }
}

TEST_CASE("a document is built as libbson builds it, whether or not it fits on the stack") {
  const auto source = document_of_every_type();
  bson::Builder built;
  bson::Writable expected;
  for (std::size_t size = 0; size < 40; ++size) {
    const std::string key(size, 'k');
    for (const auto& element : bson::View{source}) {
      built.add(key, element);
      bson_append_iter(expected.get(), key.c_str(), -1, element.get());
    }
    const auto number = static_cast<std::int64_t>(size) - 20;
    add_pairs(built, key, std::string_view{key}, key, size % 2 == 0, key, number, key,
              static_cast<std::int32_t>(number), key, 0.1, key, nullptr, key, bson::MinKey{}, key,
              Instant{Duration{number}});
    BSON_APPEND_UTF8(expected.get(), key.c_str(), key.c_str());
    BSON_APPEND_BOOL(expected.get(), key.c_str(), size % 2 == 0);
    BSON_APPEND_INT64(expected.get(), key.c_str(), number);
    BSON_APPEND_INT32(expected.get(), key.c_str(), static_cast<std::int32_t>(number));
    BSON_APPEND_DOUBLE(expected.get(), key.c_str(), 0.1);
    BSON_APPEND_NULL(expected.get(), key.c_str());
    BSON_APPEND_MINKEY(expected.get(), key.c_str());
    BSON_APPEND_DATE_TIME(expected.get(), key.c_str(), number);
    built.add_all(bson::View{source});
    bson_concat(expected.get(), bson::Borrowed{bson::View{source}}.get());
    REQUIRE(built.view() == expected.view());
  }
  CHECK_THROWS_AS(built.add(std::string_view{"a\0b", 3}, 1), std::length_error);
}

TEST_CASE("a character that needs an escape gets one at any place in a string of any length") {
  for (const std::string_view special : {"\"", "\\", "\x1F", "\x7F", "\n", "\xC2\x85"}) {
    for (std::size_t size = 0; size < 20; ++size) {
      for (std::size_t place = 0; place <= size; ++place) {
        const auto text = std::string(size, 'a').insert(place, special);
        std::string written;
        json::Writer{written}.value(text);
        REQUIRE(written[place + 1] == '\\');
        REQUIRE(boost::json::parse(written).as_string() == text);
      }
    }
  }
}

TEST_CASE("values of every size keep their order and their commas across the writer's buffer") {
  std::mt19937 random{11};
  boost::json::object expected;
  std::string written;
  json::Writer out{written};
  out.object([&] {
    for (int i = 0; i < 2'000; ++i) {
      const auto key = std::to_string(i) + std::string(random() % 300, 'k');
      const std::string text(random() % 600, i % 7 == 0 ? '\t' : 'v');
      const auto number = "1" + std::string(random() % 600, ' ');
      out.key(key).array([&] {
        out.value(text);
        out.value(json::Raw{number});
        out.value(i);
      });
      expected[key] = boost::json::array{text, 1, i};
    }
  });
  CHECK(boost::json::parse(written) == expected);
}

TEST_CASE("a year that four digits cannot hold is written with a sign and six") {
  using namespace std::chrono;
  CHECK(to_text(sys_days{year{0} / 1 / 1}) == "0000-01-01T00:00:00.000Z");
  CHECK(to_text(sys_days{year{0} / 1 / 1} - 1ms) == "-000001-12-31T23:59:59.999Z");
  CHECK(to_text(sys_days{year{10'000} / 1 / 1}) == "+010000-01-01T00:00:00.000Z");
  CHECK(to_text(Instant::min()).size() <= time_text_bytes);
}

}  // namespace
}  // namespace riffle
