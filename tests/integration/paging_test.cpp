#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view page_of_two = R"({"op":"page","node":"a","limit":2})";

TEST_CASE_METHOD(Stack, "going back gives the nearest rows, in order, with exact flags") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  put_seconds(wire, "a", 1, 9);
  const auto before = [&](int second) {
    const auto there = wire.ok(page_of_two, {{"from", second}});
    return wire.ok(page_of_two, {{"before", there.at("first")}});
  };
  CHECK(numbers_in(before(7)) == Numbers{5, 6});
  const auto start = before(3);
  CHECK(numbers_in(start) == Numbers{1, 2});
  CHECK(start.at("has_prev") == false);
  CHECK(start.at("has_next") == true);

  CHECK(numbers_in(wire.ok(R"({"op":"open","node":"a","to":7,"limit":2,"before":"END"})")) ==
        Numbers{5, 6});
  CHECK(numbers_in(wire.ok("prev")) == Numbers{3, 4});
  CHECK(numbers_in(wire.ok("prev")) == Numbers{1, 2});
  CHECK(numbers_in(wire.ok("prev")).empty());
  CHECK(numbers_in(wire.ok("next")) == Numbers{3, 4});
}

TEST_CASE_METHOD(Stack, "a range includes its start and not its end, in either order") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  put_seconds(wire, "a", 1, 5);
  constexpr std::string_view range = R"({"op":"page","node":"a","from":2,"to":5})";
  CHECK(numbers_in(wire.ok(range)) == Numbers{2, 3, 4});
  CHECK(numbers_in(wire.ok(range, {{"order", "desc"}})) == Numbers{4, 3, 2});
}

TEST_CASE_METHOD(Stack, "a node sees only its own reports, and its latest is by time") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  std::int64_t second = 1'610'525'904;
  for (const auto* node : {"a", "a.1", "a-1", "ab", "1"}) {
    ++second;
    put_seconds(wire, node, second, second);
    put_seconds(wire, node, 10, 10);
  }
  CHECK(numbers_in(wire.ok(R"({"op":"page","node":"a","from":"1999-01-01"})")) ==
        Numbers{1'610'525'905});
  CHECK(numbers_in(wire.ok(R"({"op":"page","node":"a.1"})")) == Numbers{10, 1'610'525'906});
  const auto rows = wire.ok(R"({"op":"latest","nodes":[2,1,10,"1"]})").at("rows");
  CHECK(rows.at(0).is_null());
  CHECK(rows.at(1).at("data").at("n") == second);
  CHECK(rows.at(2).is_null());
  CHECK(rows.at(3) == rows.at(1));
  CHECK(wire.ok(R"({"op":"get"})", {{"key", rows.at(1).at("key")}}).at("row") == rows.at(1));
  CHECK(wire.ok(R"({"op":"get","key":"1.1"})").at("row").is_null());
}

TEST_CASE_METHOD(Defined<>,
                 "a bookmark outlives its row and its server, and suits only its own walk") {
  put_seconds(wire, "a", 1, 3);
  const auto first = wire.ok(page_of_two, {{"fields", List{"none"}}});
  CHECK(first.at("rows").at(1).at("data") == Object{});
  const auto& last = first.at("last");
  CHECK(wire.ok(R"({"op":"delete","node":"a","from":2,"to":3})").at("deleted") == 1);
  server.kill();
  server.start();
  Wire again{server.port()};
  CHECK(numbers_in(again.ok(page_of_two, {{"after", last}})) == Numbers{3});
  CHECK(numbers_in(again.ok(page_of_two, {{"after", last}, {"order", "desc"}})) == Numbers{1});
  CHECK(numbers_in(again.ok(page_of_two, {{"after", last}, {"from", 4}})).empty());

  again.ok(R"({"op":"define","coll":"other"})");
  CHECK(again.code(page_of_two, {{"after", last}, {"coll", "other"}}) == "bad_bookmark");
  CHECK(again.code(R"({"op":"page"})", {{"after", last}}) == "bad_bookmark");
  CHECK(again.code(page_of_two, {{"after", text_of(last) + "0"}}) == "bad_bookmark");
}

TEST_CASE_METHOD(Defined<>, "a cursor repeats a lost page, and waits at the end for new rows") {
  put_seconds(wire, "a", 1, 5);
  const auto opened = wire.ok(R"({"op":"open","node":"a","limit":2,"from":"1970-01-01"})");
  CHECK(opened.at("from") == "1970-01-01T00:00:00.000Z");
  Wire other{server.port()};
  const Object at_start{{"cursor", opened.at("cursor")}, {"seq", opened.at("seq")}};
  const auto moved = wire.ok(R"({"op":"next"})", at_start);
  CHECK(numbers_in(moved) == Numbers{3, 4});
  CHECK(other.ok(R"({"op":"next"})", at_start) == moved);
  CHECK(numbers_in(other.ok("next")) == Numbers{5});
  CHECK(wire.code(R"({"op":"next"})", at_start) == "conflict");

  const auto beyond = wire.ok("next");
  CHECK(beyond.at("seq") == 2);
  CHECK(beyond.at("last").is_null());
  put_seconds(wire, "a", 6, 6);
  CHECK(numbers_in(wire.ok("next")) == Numbers{6});
  wire.ok("close");
  CHECK(other.code("next") == "cursor_gone");
}

TEST_CASE_METHOD(Stack, "a cursor opened on an empty page loses no row") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  put_seconds(wire, "a", 1, 3);
  const auto all = wire.ok(R"({"op":"page","node":"a"})");
  wire.ok(R"({"op":"open","node":"a","limit":2})", {{"after", all.at("last")}});
  put_seconds(wire, "a", 4, 4);
  CHECK(numbers_in(wire.ok("prev")) == Numbers{2, 3});
  wire.ok(R"({"op":"open","node":"a","limit":2})", {{"before", all.at("first")}});
  CHECK(numbers_in(wire.ok("next")) == Numbers{1, 2});
}

TEST_CASE_METHOD(Defined<>, "seek goes to an end or a time, with both flags exact") {
  put_seconds(wire, "a", 1, 5);
  wire.ok(R"({"op":"open","node":"a","limit":2,"order":"desc"})");
  const auto seek = [&](const Json& at) {
    const auto page = wire.ok(R"({"op":"seek"})", {{"at", at}});
    return std::tuple{page.at("has_prev").as_bool(), numbers_in(page),
                      page.at("has_next").as_bool()};
  };
  CHECK(seek(4) == std::tuple{true, Numbers{4, 3}, true});
  CHECK(seek(5) == std::tuple{false, Numbers{5, 4}, true});
  CHECK(seek("end") == std::tuple{true, Numbers{2, 1}, false});
  CHECK(seek("start") == std::tuple{false, Numbers{5, 4}, true});
  CHECK(seek(0) == std::tuple{true, Numbers{}, false});
  CHECK(numbers_in(wire.ok("prev")) == Numbers{2, 1});
  wire.ok(R"({"op":"open"})");
  CHECK(wire.code(R"({"op":"seek","at":3})") == "bad_request");
}

TEST_CASE("an evicted cursor is gone, and its bookmark carries on") {
  Defined<> stack{{"--max-cursors", "1"}};
  auto& wire = stack.wire;
  put_seconds(wire, "a", 1, 3);
  const auto opened = wire.ok(R"({"op":"open","node":"a","limit":2})");
  CHECK(numbers_in(wire.ok(R"({"op":"open","node":"a"})", {{"after", opened.at("last")}})) ==
        Numbers{3});
  CHECK(wire.code(R"({"op":"next"})", {{"cursor", opened.at("cursor")}}) == "cursor_gone");
  CHECK(wire.ok("stats").at("cursors").at("evicted") == 1);
}

TEST_CASE_METHOD(Defined<>, "large reports make short pages, and a scan gives each once") {
  const std::string ballast(900'000, 'x');
  List nodes;
  for (int n = 0; n < 24; ++n) {
    const Object data{{"n", n}, {"ballast", ballast}};
    wire.ok(R"({"op":"put"})", {{"node", n % 12}, {"time", n}, {"data", data}});
    nodes.emplace_back(n);
  }
  Numbers all;
  auto line = wire.ok(R"({"op":"scan"})", {{"nodes", nodes}});
  CHECK(numbers_in(line).size() == 10);
  for (;; line = wire.read()) {
    std::ranges::copy(numbers_in(line), std::back_inserter(all));
    if (!line.as_object().contains("more")) break;
  }
  CHECK(all.size() == 24);
  CHECK(std::ranges::adjacent_find(all, std::greater_equal{}) == all.end());
}

TEST_CASE("a rare match is reached through empty pages") {
  Defined<> stack{{"--max-page-documents", "100"}};
  put_seconds(stack.wire, "a", 1, 1'000);
  auto page = stack.wire.ok(R"({"op":"open","node":"a","where":{"n":950}})");
  int empty_pages = 0;
  for (; numbers_in(page).empty(); ++empty_pages) {
    REQUIRE(page.at("has_next") == true);
    page = stack.wire.ok("next");
  }
  CHECK(empty_pages == 9);
  CHECK(numbers_in(page) == Numbers{950});
}

TEST_CASE_METHOD(Stack, "no small request reads a collection or a node's history") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  for (const auto* node : {"a", "b", "c"}) put_seconds(wire, node, 1, 2'000);
  const auto deep = wire.ok(R"({"op":"page","node":"b","from":1500,"limit":1})");
  const auto cost = [&](std::string_view request, const Object& more = {}) {
    return database.examined("reports", [&] { wire.ok(request, more); });
  };
  constexpr std::string_view ten = R"({"op":"page","node":"b","limit":10})";
  CHECK(cost(ten) >= 10);
  CHECK(cost(ten) <= 13);
  CHECK(cost(ten, {{"after", deep.at("last")}}) <= 14);
  CHECK(cost(ten, {{"before", deep.at("last")}}) <= 14);
  CHECK(cost(ten, {{"before", "end"}}) <= 13);
  CHECK(cost(R"({"op":"page","nodes":["a","b","c"],"from":900,"limit":100})") <= 200);
  CHECK(cost(R"({"op":"page","from":900,"to":905})") <= 80);
  CHECK(cost(R"({"op":"page","from":900,"to":905,"order":"desc"})") <= 80);
  CHECK(cost(R"({"op":"latest","node":"b","fresh":true})") <= 3);
  CHECK(cost(R"({"op":"get"})", {{"key", deep.at("rows").at(0).at("key")}}) <= 2);
  CHECK(cost("nodes") <= 15);
  CHECK(cost(R"({"op":"agg","node":"b","fields":["n"],"from":900,"to":910})") <= 12);
  CHECK(database.examined("reports", [&] { put_seconds(wire, "b", 900, 909); }) <= 30);
  CHECK(cost(R"({"op":"delete","node":"b","from":900,"to":910})") <= 12);
}

}  // namespace
}  // namespace riffle::testing
