#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "backoff.hpp"
#include "protocol.hpp"
#include "riffle/client/page.hpp"

namespace riffle::client {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE("a Json view keeps digits, and is not misled by brackets in strings") {
  const auto json = Json::checked(
      R"( {"s":"}\"\\", "\u00e9" : [1018.0, {"a":"]"}, null], "n":9007199254740993} )");
  CHECK(json["s"].string() == "}\"\\");
  CHECK(json["n"].integer() == 9007199254740993);
  const auto elements = json["é"].elements();
  REQUIRE(elements.size() == 3);
  CHECK(elements[0].text() == "1018.0");
  CHECK(elements[1]["a"].string() == "]");
  CHECK(json.members().at(1).name == "é");
  CHECK(json["absent"]["deeper"].is_null());
}

TEST_CASE("a Json view stays within text that is cut short") {
  const std::string whole = R"({"a":["x\"",{"b":1}],"c":"\\"})";
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::vector<char> exact{whole.data(), whole.data() + size};
    const std::string_view text{exact.data(), size};
    CHECK_THROWS_AS(Json::checked(text), Error);
    for (const auto& member : Json{text}.members()) CHECK(member.value.text().size() < size);
  }
}

TEST_CASE("a request's text stays text, and on one line") {
  const Query query{.collection = "a\"\n", .nodes = {{"x", "y"}}, .where = "{\n\"v\":1}"};
  CHECK(Request{"page", query}.set("fresh", true).json().text() ==
        R"({"op":"page","coll":"a\"\n","nodes":["x","y"],"where":{ "v":1},"fresh":true})");
  CHECK_THROWS_WITH((Request{"page", {.where = R"({},"op":"delete")"}}),
                    ContainsSubstring("where is not JSON"));
}

TEST_CASE("a batch refuses a report that would spoil it") {
  Batch batch;
  CHECK_THROWS_AS(batch.add({"a", Time{}, "{}},{"}), Error);
  CHECK_THROWS_AS(batch.add({"\xFF", Time{}, "{}"}), Error);
  CHECK_THROWS_AS(batch.add({"a", Time{1610525904000s}, "{}"}), Error);
  CHECK(batch.bytes() == 0);
}

TEST_CASE("only a request that may take effect twice is sent again") {
  CHECK(is_repeatable(Request{"PAGE"}));
  CHECK(is_repeatable(Request{"put"}.set("time", 5)));
  CHECK_FALSE(is_repeatable(Request{"put"}));
  CHECK_FALSE(is_repeatable(Request{"put"}.set("reports", Json{R"([{"time":1},{"time":"now"}])"})));
  CHECK_FALSE(is_repeatable(Request{"delete", {.from = "2021-01-13", .to = "now-1h"}}));
  CHECK_FALSE(is_repeatable(Request{"next"}.set("cursor", "c")));
  CHECK(is_repeatable(Request{"next"}.set("cursor", "c").set("seq", 1)));
}

TEST_CASE("a put's result lists failures, and counts what an earlier try stored") {
  const Reply reply{R"({"ok":false,"error":{"code":"partial"},"stored":1,"unchanged":3,"failed":[)"
                    R"({"index":4,"error":{"code":"conflict","message":"taken"}},)"
                    R"({"index":5,"error":{"code":"novel","field":"x","retry":true}}]})"};
  const auto result = to_put_result(reply, 2);
  CHECK(result.stored == 3);
  CHECK(result.unchanged == 1);
  REQUIRE(result.failed.size() == 2);
  CHECK(result.failed[0].index == 4);
  CHECK(result.failed[0].error.code() == Code::conflict);
  CHECK(result.failed[1].error.code() == Code::other);
  CHECK(result.failed[1].error.retry());
}

TEST_CASE("a page's rows are typed") {
  const Page page{Reply{R"({"ok":true,"has_next":true,"rows":[{"key":"k","node":"n",)"
                        R"("time":"2021-01-13T08:18:24.050Z","data":{"rows":[]}}]})"}};
  const auto rows = page.rows();
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].time() == Time{1610525904050ms});
  CHECK_FALSE(rows[0].received());
  CHECK(page.has_next());
}

TEST_CASE("pauses grow, and end with the caller's timeout") {
  int told = 0;
  const Settings settings{.retry_for = 10s, .on_retry = [&](const Error&) { ++told; }};
  const Error outage{Code::unavailable, "down", "", true};
  const Backoff::Clock::time_point start{};
  Backoff backoff;
  CHECK(backoff.after(outage, settings, start).value() <= Backoff::shortest);
  for (int i = 0; i < 10; ++i) CHECK(backoff.after(outage, settings, start) <= Backoff::longest);
  CHECK(backoff.after(outage, settings, start) >= Backoff::longest / 2);
  CHECK(backoff.after(outage, settings, start + 9999ms) == 1ms);
  CHECK_FALSE(backoff.after(outage, settings, start + 10s));
  CHECK_FALSE(Backoff{}.after({Code::conflict, "taken"}, settings, start));
  CHECK(told == 1);
}

}  // namespace
}  // namespace riffle::client
