// What is particular to MongoDB's time-series collections. The model test has the rest.

#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view define_series = R"({"op":"define","layout":"timeseries"})";

Object date_at(std::int64_t second) {
  return {{"$date", Object{{"$numberLong", std::to_string(second * 1000)}}}};
}

struct SeriesStack : ShellStack {
  SeriesStack() { skip_before_mongodb(6, "time-series layout"); }

  /// As another program would, with the time in `t` and the metadata in `m`.
  void create(const Object& options = {}) const {
    auto command =
        parse(R"({"create":"reports","timeseries":{"timeField":"t","metaField":"m"}})").as_object();
    for (const auto& [name, value] : options) command[name] = value;
    database.command(command);
  }

  Numbers walk(Object request) {
    Numbers all;
    for (bool has_next = true; has_next;) {
      const auto page = wire.ok(R"({"op":"page"})", request);
      std::ranges::copy(numbers_in(page), std::back_inserter(all));
      has_next = page.at("has_next").as_bool();
      request["after"] = page.at("last");
    }
    return all;
  }
};

TEST_CASE_METHOD(SeriesStack, "a time series with plain nodes is read without a definition") {
  create({{"expireAfterSeconds", 1'500'000'060}});
  database.insert("reports", List{Object{{"m", 7}, {"t", date_at(1'700'000'002)}, {"n", 2}},
                                  Object{{"m", 7}, {"t", date_at(1'700'000'001)}, {"n", 1}}});
  const auto page = wire.ok(R"({"op":"page","node":7})");
  CHECK(numbers_in(page) == Numbers{1, 2});
  CHECK(database.find("_riffle").empty());
  CHECK(wire.code(R"({"op":"watch"})") == "unsupported");
  CHECK(wire.code(R"({"op":"define","layout":"index"})") == "unsupported");
  CHECK(wire.ask(define_series, {{"node_field", "n"}}).at("error").at("field") == "node_field");
  CHECK(wire.ask(define_series, {{"time_field", "n"}}).at("error").at("field") == "time_field");

  CHECK(wire.ok(define_series).at("definition") == parse(R"({"layout":"timeseries","precision":"ms",
    "node_field":"m","time_field":"t","node_type":"int","time_type":"date","retain":"25000001m",
    "retain_by":"time"})"));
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
                               {"t", date_at(second)},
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
    database.insert("reports", List(1, Object{{"m", "a"}, {"t", date_at(1)}, {"n", n}}));
  auto numbers = walk({{"node", "a"}, {"limit", 1}});
  std::ranges::sort(numbers);
  CHECK(numbers == Numbers{1, 2});
  const auto row = wire.ok(R"({"op":"latest","node":"a"})").at("row");
  CHECK(wire.ok(R"({"op":"get"})", {{"key", row.at("key")}}).at("row") == row);
  // `mongos` gives an `_id` to every document that passes through it.
  const auto* expected = database.deployment().is_sharded() ? "ok" : "unsupported";
  CHECK(wire.code(R"({"op":"delete"})", {{"key", row.at("key")}}) == expected);
}

TEST_CASE_METHOD(SeriesStack, "a put to a time series looks for its first copy") {
  wire.ok(define_series, {{"node_field", "m.id"}});
  List reports;
  for (const int second : {1, 1, 2, 90, 900'000}) {
    for (const auto* node : {"a", "b"}) {
      reports.push_back(Object{
          {"node", node}, {"time", second}, {"data", parse(R"({"z":1,"m":{"y":1,"x":2}})")}});
    }
  }
  const auto first = wire.ok(R"({"op":"put"})", {{"reports", reports}});
  CHECK(first.at("stored") == 8);
  CHECK(first.at("unchanged") == 2);
  CHECK(wire.ok(R"({"op":"put"})", {{"reports", reports}}).at("unchanged") == 10);
  const auto key = wire.ok(R"({"op":"put","node":"a","time":1,"data":{"z":2}})").at("key");
  CHECK(wire.ok(R"({"op":"get"})", {{"key", key}}).at("row").at("data") == parse(R"({"z":2})"));
  CHECK(database.find("reports").size() == 9);

  CHECK(wire.code(R"({"op":"put","node":"a","time":"2038-01-19T03:14:07Z","data":{}})") == "ok");
  CHECK(wire.code(R"({"op":"put","node":"a","time":"2038-01-19T03:14:08Z","data":{}})") ==
        "bad_request");
  shell.ok("riffle export > all.jsonl && riffle import all.jsonl --coll copy");
  CHECK(wire.ok(R"({"op":"count","coll":"copy"})").at("count") == 10);

  database.command(Object{{"drop", "reports"}});
  CHECK(wire.ok(R"({"op":"put","node":"a","time":1,"data":{}})").at("key") == "a.0000000001");
}

TEST_CASE_METHOD(SeriesStack, "a put to a time series looks only at its own nodes and times") {
  const std::string node_field = GENERATE("m", "m.id");
  wire.ok(define_series, {{"node_field", node_field}});
  const auto put = [this](int nodes, int hour) {
    List reports;
    for (int node = 0; node < nodes; ++node) {
      reports.push_back(Object{{"node", node}, {"time", hour * 3'600}, {"data", Object{}}});
    }
    return wire.ok(R"({"op":"put"})", {{"reports", reports}});
  };
  for (int hour = 0; hour < 60; hour += 3) put(100, hour);

  const auto resend = database.work("reports", [&] { CHECK(put(5, 30).at("unchanged") == 5); });
  CHECK(resend.commands == 2);
  CHECK(resend.examined >= 5);
  CHECK(resend.examined < 100);
}

TEST_CASE_METHOD(SeriesStack, "a report that a time series refuses fails alone") {
  wire.ok(define_series, {{"node_field", "m.id"}});
  const auto key = parse(GENERATE(R"({"at":"2dsphere"})", R"({"m.at":"2d"})"));
  const Object index{{"key", key}, {"name", "at"}};
  database.command(Object{{"createIndexes", "reports"}, {"indexes", List(1, index)}});
  const Numbers refused = GENERATE(Numbers{0}, Numbers{199}, Numbers{3, 4, 5, 6, 120, 198});
  List reports;
  for (int i = 0; i < 200; ++i) {
    const List at{std::ranges::count(refused, i) > 0 ? 999 : 9, 1};
    reports.push_back(Object{{"node", std::to_string(i % 4)},
                             {"time", i},
                             {"data", Object{{"at", at}, {"m", Object{{"at", at}}}}}});
  }
  const auto reply = wire.ask(R"({"op":"put"})", {{"reports", reports}});
  Numbers failed;
  for (const auto& failure : reply.at("failed").as_array()) {
    failed.push_back(failure.at("index").as_int64());
    CHECK(failure.at("error").at("code") == "bad_request");
  }
  CHECK(failed == refused);
  CHECK(reply.at("stored") == 200 - refused.size());
  CHECK(database.find("reports").size() == 200 - refused.size());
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
    database.insert("reports", List(1, Object{{"t", date_at(second)},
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
