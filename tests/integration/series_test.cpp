// What is particular to reading MongoDB's time-series collections. The model test has the rest.

#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "series_stack.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(SeriesStack, "a time series with plain nodes is read without a definition") {
  create({{"expireAfterSeconds", 1'500'000'060}});
  database.insert("reports", List{Object{{"m", 7}, {"t", date_of(1'700'000'002)}, {"n", 2}},
                                  Object{{"m", 7}, {"t", date_of(1'700'000'001)}, {"n", 1}}});
  const auto page = wire.ok(R"({"op":"page","node":7})");
  CHECK(numbers_in(page) == Numbers{1, 2});
  CHECK(database.find("_riffle").empty());
  CHECK(wire.code(R"({"op":"watch"})") == "unsupported");
  CHECK(wire.code(R"({"op":"define","layout":"index"})") == "unsupported");
  CHECK(wire.ask(define_series, {{"node_field", "n"}}).at("error").at("field") == "node_field");
  CHECK(wire.ask(define_series, {{"time_field", "n"}}).at("error").at("field") == "time_field");

  CHECK(wire.ok(define_series).at("definition") == parse(R"({"layout":"timeseries","precision":"ms",
    "node_field":"m","time_field":"t","node_type":"int","time_type":"date","retain":"25000001m",
    "retain_by":"time","archive":"never"})"));
  CHECK(wire.ok(R"({"op":"page","node":7})") == page);
  CHECK(wire.code(R"({"op":"define","retain":"1w"})") == "conflict");
  const auto expiry = [this] {
    const auto listed =
        database.command(parse(R"({"listCollections":1,"filter":{"name":"reports"}})"));
    const auto* seconds = listed.at_pointer("/cursor/firstBatch/0/options")
                              .as_object()
                              .if_contains("expireAfterSeconds");
    return seconds == nullptr ? Json{} : *seconds;
  };
  wire.ok(R"({"op":"define","retain":"forever"})");
  CHECK(expiry().is_null());
  wire.ok(R"({"op":"define","retain":"2500w"})");
  CHECK(expiry() == 2'500LL * 604'800);
}

TEST_CASE_METHOD(SeriesStack, "ties in a time series go by _id, and copies are one row") {
  create();
  List documents;
  const auto add = [&](std::int64_t second, const Json& id, std::int64_t n) {
    documents.push_back(Object{{"m", Object{{"id", "a"}, {"channel", n % 3}}},
                               {"t", date_of(second)},
                               {"_id", id},
                               {"n", n}});
  };
  const auto ids =
      parse(R"([null,-1.5,2,10,"1","b",{"a":1},{"$oid":"5c0f21fe4f644bd639fbbde7"},true])")
          .as_array();
  std::int64_t count = 0;
  for (const auto& id : ids) add(1, id, ++count);
  for (int id = 0; id < 60; ++id) add(2, id, ++count);
  add(3, 0, ++count);
  const List copies(documents.begin() + 5, documents.end());
  documents.insert(documents.end(), copies.begin(), copies.end());
  std::shuffle(documents.begin(), documents.end(), std::mt19937{1});
  database.insert("reports", documents);
  CHECK(wire.code("page") == "layout_mismatch");
  wire.ok(define_series, {{"node_field", "m.id"}});

  auto expected = count_up_to(count);
  for (const auto* order : {"asc", "desc"}) {
    for (const int limit : {1, 7, 100}) {
      CHECK(walk({{"node", "a"}, {"limit", limit}, {"order", order}}) == expected);
    }
    CHECK(walk({{"limit", 7}, {"order", order}}) == expected);
    std::ranges::reverse(expected);
  }
  CHECK(wire.ok(R"({"op":"count","node":"a"})").at("count") == count);
  const auto page = wire.ok(R"({"op":"page","limit":12})");
  for (const auto& row : page.at("rows").as_array()) {
    CHECK(wire.ok(R"({"op":"get"})", {{"key", row.at("key")}}).at("row") == row);
  }
  for (const auto* key : {"", "t1000_10_a", "t1000_1007000000_a", "t1000_03ff_a", "t-1_0a_a"}) {
    CHECK(wire.ok(R"({"op":"get"})", {{"key", key}}).at("row").is_null());
  }
  const auto erased = wire.ask(R"({"op":"delete"})", {{"key", page.at_pointer("/rows/7/key")}});
  if (database.deployment().is_at_least(7)) {
    CHECK(erased.at("deleted") == 2);
    CHECK(wire.ok(R"({"op":"delete","node":"a","all":true})").at("deleted") ==
          documents.size() - 2);
  } else {
    CHECK(erased.at("error").at("code") == "unsupported");
  }
}

TEST_CASE_METHOD(SeriesStack, "readings of one instant that have no _id are all rows") {
  create();
  for (const int n : {1, 2})
    database.insert("reports", List(1, Object{{"m", "a"}, {"t", date_of(1)}, {"n", n}}));
  auto numbers = walk({{"node", "a"}, {"limit", 1}});
  std::ranges::sort(numbers);
  CHECK(numbers == Numbers{1, 2});
  const auto row = wire.ok(R"({"op":"latest","node":"a"})").at("row");
  CHECK(wire.ok(R"({"op":"get"})", {{"key", row.at("key")}}).at("row") == row);
  // `mongos` gives an `_id` to every document that passes through it.
  const auto& deployment = database.deployment();
  const auto* expected =
      deployment.is_sharded() && deployment.is_at_least(7) ? "ok" : "unsupported";
  CHECK(wire.code(R"({"op":"delete"})", {{"key", row.at("key")}}) == expected);
}

TEST_CASE_METHOD(SeriesStack, "a time series is read by seeking, and many nodes at once") {
  wire.ok(define_series, {{"node_field", GENERATE("m", "m.id")}});
  // A bucket spans an hour at most, so each of these reports has its own.
  List reports;
  for (int n = 0; n < 3'000; ++n) {
    reports.push_back(
        Object{{"node", n < 2'000 ? "a" : fmt::format("b{}", n)},
               {"time", n * 4'000},
               {"data", Object{{"n", n}, {"filler", std::string(n < 2'000 ? 20'000 : 1, 'x')}}}});
    if (reports.size() == 200)
      wire.ok(R"({"op":"put"})", {{"reports", std::exchange(reports, {})}});
  }
  const auto work = [&](std::string_view request, std::size_t rows) {
    return database.work("reports", [&] { CHECK(numbers_in(wire.ok(request)).size() == rows); });
  };
  // MongoDB reads up to 4 MiB of buckets ahead, which is 200 of these.
  for (const auto* request :
       {R"({"op":"page","node":"a","limit":2})",
        R"({"op":"page","node":"a","limit":2,"from":4000000})",
        R"({"op":"page","node":"a","limit":2,"order":"desc"})",
        R"({"op":"page","prefix":"a","limit":2,"order":"desc"})", R"({"op":"page","limit":2})"}) {
    CAPTURE(request);
    const auto examined = work(request, 2).examined;
    CHECK(examined > 0);
    CHECK(examined < 500);
  }
  const auto fleet = work(R"({"op":"latest","prefix":"b"})", 1'000);
  if (!database.deployment().is_sharded()) CHECK(fleet.commands <= 120);
  constexpr std::string_view resend =
      R"({"op":"put","reports":[{"node":"a","time":0,"data":{}},{"node":"a","time":7000000,"data":{}}]})";
  CHECK(database.examined("reports", [&] { wire.ok(resend); }) < 20);
}

/// MongoDB adds doubles in another way, so the last digits may differ.
bool is_alike(const Json& a, const Json& b) {
  if (a.kind() != b.kind()) return false;
  if (a.is_double())
    return std::abs(a.as_double() - b.as_double()) <= 1e-12 * std::abs(a.as_double());
  if (a.is_array()) return std::ranges::equal(a.as_array(), b.as_array(), is_alike);
  if (!a.is_object()) return a == b;
  return std::ranges::equal(a.as_object(), b.as_object(), [](const auto& x, const auto& y) {
    return x.key() == y.key() && is_alike(x.value(), y.value());
  });
}

TEST_CASE_METHOD(SeriesStack, "what MongoDB folds is what the rows would give") {
  wire.ok(define_series, {{"node_field", "m.id"}});
  wire.ok(R"({"op":"define","coll":"plain","layout":"index"})");
  const auto odd =
      parse(R"([null,"9",true,[100],[],{"x":1},[{"x":2}],{"$numberDouble":"NaN"},{"$minKey":1},
    {"$numberDouble":"-Infinity"},{"$numberDecimal":"2.5"},9223372036854775807])")
          .as_array();
  std::mt19937 random{1};
  List reports;
  constexpr std::int64_t before_spring = 1'711'700'000;
  for (int n = 0; n < 600; ++n) {
    Object data{
        {"whole", n}, {"real", n + 0.1}, {"o", Object{{"x", n}}}, {"m", Object{{"c", n % 2}}}};
    if (n % 2 == 0) data["sparse"] = n;
    data["odd"] = random() % 25 == 0 ? odd[random() % odd.size()] : Json(n + 1);
    if (n == 300) data["o.x"] = -1;
    reports.push_back(Object{{"node", fmt::format("n{}", random() % 3)},
                             {"time", before_spring + std::int64_t{600} * n},
                             {"data", data}});
  }
  for (const auto* name : {"reports", "plain"})
    wire.ok(R"({"op":"put"})", {{"coll", name}, {"reports", reports}});

  const auto one_of = [&](std::string_view list) {
    const auto items = parse(list).as_array();
    return items[random() % items.size()];
  };
  for (int round = 0; round < 120; ++round) {
    auto request =
        one_of(R"([{"node":"n1"},{"nodes":["n2","x","n0"]},{"prefix":"n"}])").as_object();
    request["fields"] = one_of(
        R"([["whole","real","sparse","absent"],["odd","whole"],["o.x"],["odd.x"],["m.c"],["$x"]])");
    request["every"] = one_of(R"([null,"7m","5h","1d","1w","1mo"])");
    request["tz"] = one_of(R"(["UTC","Europe/Berlin","+05:45"])");
    request["combine"] = one_of("[true,false]");
    request["from"] = before_spring + random() % 200'000;
    request["to"] = before_spring + 200'000 + random() % 200'000;
    if (!request["every"].is_null()) request["fill"] = one_of(R"([null,"previous"])");
    CAPTURE(request);
    constexpr std::string_view aggregate = R"({"op":"agg","fns":["min","max","avg","sum"]})";
    const auto folded = wire.ok(aggregate, request);
    request["coll"] = "plain";
    REQUIRE(is_alike(folded, wire.ok(aggregate, request)));
  }
  const auto work = database.work(
      "reports", [&] { wire.ok(R"({"op":"agg","nodes":["n0","n1"],"fields":["real"]})"); });
  CHECK(work.commands <= 2);
}

TEST_CASE_METHOD(SeriesStack, "doctor knows time-series collections", "[doctor]") {
  create();
  const auto add = [this](std::int64_t second) {
    database.insert("reports", List(1, Object{{"t", date_of(second)},
                                              {"deviceId", "outside"},
                                              {"m", Object{{"type", "x"}, {"sensorId", 5}}}}));
  };
  const auto doctor = [this] {
    return shell.run("riffle doctor --mongo '" + database.uri() + "'");
  };
  add(1);
  const std::string request =
      R"({"op":"define","coll":"reports","layout":"timeseries","node_field":"m.sensorId","time_field":"t"})";
  CHECK_THAT(doctor().out, Catch::Matchers::ContainsSubstring(request));
  wire.ok(request);
  CHECK(doctor().status == 0);
  add(3'000'000'000);
  CHECK_THAT(doctor().out,
             Catch::Matchers::ContainsSubstring("1 document dated before 1970 or after 2038"));
  CHECK(wire.ok(R"({"op":"count","node":5})").at("count") == 2);
}

}  // namespace
}  // namespace riffle::testing
