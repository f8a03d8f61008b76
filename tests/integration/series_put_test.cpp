// How a put to a time-series collection, which has no unique index, stores each report once.

#include <chrono>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "series_stack.hpp"

namespace riffle::testing {
namespace {

Object report_at(std::string_view node, std::int64_t second) {
  return {{"node", node}, {"time", second}, {"data", Object{}}};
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
      reports.push_back(report_at(std::to_string(node), hour * std::int64_t{3'600}));
    }
    return wire.ok(R"({"op":"put"})", {{"reports", reports}});
  };
  for (int hour = 0; hour < 60; hour += 3) put(100, hour);

  const auto resend = database.work("reports", [&] { CHECK(put(5, 30).at("unchanged") == 5); });
  // On a standalone, it also waits for the journal.
  CHECK(resend.commands == (database.deployment().is_standalone() ? 3 : 2));
  CHECK(resend.examined >= 5);
  CHECK(resend.examined < 100);
}

TEST_CASE_METHOD(SeriesStack, "new reports cost a time series two commands") {
  const std::string node_field = GENERATE("m", "m.id");
  wire.ok(define_series, {{"node_field", node_field}});
  const auto put = [this](int nodes, int second) {
    List reports;
    for (int node = 0; node < nodes; ++node) {
      // Each node's reports come just after the ones that it has, but among those of the others.
      for (const int later : {0, 1}) {
        reports.push_back(report_at(std::to_string(node), second + node % 2 + later));
      }
    }
    return wire.ok(R"({"op":"put"})", {{"reports", reports}});
  };
  for (int hour = 0; hour <= 60; hour += 3) put(100, hour * 3'600);

  const auto work =
      database.work("reports", [&] { CHECK(put(6, 60 * 3'600 + 2).at("stored") == 12); });
  const auto of_buckets = database.work("system.buckets.reports",
                                        [&] { CHECK(put(6, 60 * 3'600 + 4).at("stored") == 12); });
  CHECK(work.commands == 2);
  CHECK(of_buckets.commands == 1);
  CHECK(of_buckets.examined >= 6);
  CHECK(of_buckets.examined < 30);
}

TEST_CASE_METHOD(SeriesStack, "20 puts to a time series cost two commands each, across a refresh") {
  const Server writer{database.uri(), {}, skipping_binary()};
  auto own = writer.connect();
  own.ok(define_series);
  own.ok(R"({"op":"put"})", report_at("a", 1));
  const auto work = database.work("reports", [&] {
    writer.skip(std::chrono::milliseconds{1'100});
    // The catalog's refresh must not forget the last insert, or this would cost three.
    CHECK(own.ok(R"({"op":"put"})", report_at("a", 1)).at("status") == "unchanged");
    for (int second = 2; second <= 20; ++second) own.ok(R"({"op":"put"})", report_at("a", second));
  });
  CHECK(work.commands == (database.deployment().is_standalone() ? 41 : 40));
}

TEST_CASE_METHOD(SeriesStack, "resends that come with a new report are found in any bucket") {
  const auto [granularity, span] = GENERATE(table<const char*, std::int64_t>(
      {{"seconds", 3'600}, {"minutes", 24 * 3'600}, {"hours", 30 * 24 * 3'600}}));
  const auto [node_type, node] =
      GENERATE(table<const char*, const char*>({{"string", "a"},
                                                {"int", "7"},
                                                {"objectid", "65F0C0FFEE00000000000ABC"},
                                                {"uuid", "123E4567-E89B-12D3-A456-426614174000"}}));
  create({{"timeseries",
           Object{{"timeField", "t"}, {"metaField", "m"}, {"granularity", granularity}}}});
  wire.ok(define_series, {{"node_field", "m.id"}, {"node_type", node_type}});
  // A bucket's first and last times, the next one's first, and one with other metadata.
  List reports{report_at(node, 0), report_at(node, span - 1), report_at(node, span),
               report_at(node, 5)};
  reports.back().at("data") = parse(R"({"m":{"site":2}})");
  CHECK(wire.ok(R"({"op":"put"})", {{"reports", reports}}).at("stored") == 4);

  auto newest = 3 * span;
  const auto resend = [&](List some) {
    const auto resent = some.size();
    some.push_back(report_at(node, ++newest));
    const auto reply = wire.ok(R"({"op":"put"})", {{"reports", some}});
    CHECK(reply.at("unchanged") == resent);
    CHECK(reply.at("stored") == 1);
  };
  for (const auto& report : reports) resend(List(1, report));
  resend(reports);
  CHECK(database.find("reports").size() == 9);
}

TEST_CASE_METHOD(SeriesStack, "a resend to another server finds its copy in a time series") {
  wire.ok(define_series);
  const Server other{database.uri()};
  Wire other_wire{other.port()};
  for (int second = 1; second < 4; ++second) {
    CHECK(wire.ok(R"({"op":"put"})", report_at("a", second)).at("status") == "stored");
    CHECK(other_wire.ok(R"({"op":"put"})", report_at("a", second)).at("status") == "unchanged");
  }
}

TEST_CASE_METHOD(SeriesStack, "a new report does not take a dropped time series for its own") {
  wire.ok(define_series);
  wire.ok(R"({"op":"put"})", report_at("a", 1));
  database.command(Object{{"drop", "reports"}});
  CHECK(wire.ok(R"({"op":"put"})", report_at("a", 2)).at("key") == "a.0000000002");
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

TEST_CASE_METHOD(SeriesStack, "a value that an index cannot hold is its report's fault") {
  const auto [layout, key, data] = GENERATE(table<const char*, const char*, const char*>(
      {{"timeseries", R"({"at":"2dsphere"})", R"({"at":"nowhere"})"},
       {"timeseries", R"({"at":"2dsphere"})",
        R"({"at":{"type":"LineString","coordinates":[[0,0],[1,1]]}})"},
       {"timeseries", R"({"at":1})", R"({"at":[1,2]})"},
       {"index", R"({"at":"2dsphere"})", R"({"at":"nowhere"})"},
       {"index", R"({"at.0":1})", R"({"at":[{"0":1}]})"},
       {"index", R"({"at":"text"})", R"({"at":"x","language":"zz"})"},
       {"index", R"({"at":"text"})", R"({"at":"x","language":5})"}}));
  CAPTURE(layout, key, data);
  wire.ok("define", {{"layout", layout}});
  const Object index{{"key", parse(key)}, {"name", "at"}};
  database.command(Object{{"createIndexes", "reports"}, {"indexes", List(1, index)}});
  List reports{report_at("a", 1), report_at("a", 2), report_at("a", 3)};
  reports[1].at("data") = parse(data);
  const auto reply = wire.ask(R"({"op":"put"})", {{"reports", reports}});
  CHECK(reply.at("stored") == 2);
  CHECK(reply.at_pointer("/failed/0/index") == 1);
  CHECK(reply.at_pointer("/failed/0/error/code") == "bad_request");
}

}  // namespace
}  // namespace riffle::testing
