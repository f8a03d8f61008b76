// How a fleet gets into memory, and what happens where it does not fit.

#include <future>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "integration/needs.hpp"
#include "support/proxy.hpp"
#include "support/shell.hpp"
#include "support/spread.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view highest_three = R"({"op":"latest","prefix":"","sort":"n","limit":3})";

/// Node `n` has the reports from second 1 to `reports_of(n)`, and its data `n` is its number.
void put_numbered_nodes(Wire& wire, int nodes, const std::function<int(int)>& reports_of,
                        std::string_view name = "d{}") {
  List reports;
  for (int node = 0; node < nodes; ++node) {
    for (int second = 1; second <= reports_of(node); ++second) {
      reports.push_back(Object{{"node", fmt::format(fmt::runtime(name), node)},
                               {"time", second},
                               {"data", Object{{"n", node}}}});
    }
    if (reports.size() > 5'000 || node + 1 == nodes)
      wire.ok(R"({"op":"put"})", {{"reports", std::exchange(reports, {})}});
  }
}

int one_report(int /*node*/) { return 1; }

TEST_CASE_METHOD(Stack, "a load finds every node, however large they are and however named") {
  const auto [definition, name] = GENERATE(table<std::string, std::string>({
      {every_layout[0], "10.0.{}"},
      {R"({"op":"define","layout":"index","node_type":"int"})", "{}"},
      {R"({"op":"define","layout":"oid","node_field":"nodeId","node_type":"objectid"})", "{:024x}"},
      {layouts_with_series().back(), "é{}"},
  }));
  CAPTURE(definition);
  if (name.starts_with("é")) skip_before_mongodb(6, "time series");
  wire.ok(definition);
  // A sweep begins at the end, where large nodes make it skip from node to node.
  put_numbered_nodes(wire, 1'000, [](int node) { return node >= 950 ? 200 : 1 + node % 3; }, name);
  const auto some_node = fmt::format(fmt::runtime(name), 500);
  wire.ok(R"({"op":"put","time":"2037-01-01","data":{}})", {{"node", some_node}});
  if (definition == every_layout[0])
    database.insert("reports", parse(R"([{"_id":"10%2E0%2E40.x"},{"_id":"10%2E0%2E45"}])"));
  for (const auto* question :
       {R"({"op":"latest","sort":"n","limit":2000})", R"({"op":"nodes","limit":2000})"}) {
    for (const auto& prefix : {some_node.substr(0, some_node.size() - 2), std::string{}}) {
      CHECK(wire.ok(question, {{"prefix", prefix}}) ==
            wire.ok(question, {{"prefix", prefix}, {"fresh", true}}));
    }
  }
  CHECK(wire.ok("stats").at("cache").at("entries") == 1'000);
}

TEST_CASE_METHOD(Defined<>,
                 "a loaded fleet is answered without MongoDB, and a change costs little") {
  put_numbered_nodes(wire, 2'000, [](int /*node*/) { return 6; });
  const Object patient{{"max_age", "1h"}};
  const auto load = database.work("reports", [&] { wire.ok(highest_three, patient); });
  CHECK(load.examined >= 6'000);
  CHECK(load.examined < 13'000);
  if (!database.deployment().is_sharded()) CHECK(load.commands < 40);

  const auto ask_all = [&] {
    CHECK(numbers_in(wire.ok(highest_three, patient)) == Numbers{5'000, 1'999, 1'998});
    CHECK(wire.ok(R"({"op":"nodes","contains":"D19","limit":5})", patient).at("total") == 111);
    CHECK(wire.ok(R"({"op":"fleet","having":{"n":{"lt":20}}})", patient)
              .at_pointer("/groups/0/nodes") == 19);
    CHECK(wire.ok(R"({"op":"latest","node":"none"})", patient).at("row").is_null());
    CHECK(numbers_in(wire.ok(R"({"op":"latest","prefix":"d1999","merge":true})", patient)) ==
          Numbers{1'999});
  };
  wire.ok(R"({"op":"put","node":"d7","time":9,"data":{"n":5000}})");
  CHECK(database.examined("reports", ask_all) == 0);

  wire.ok(R"({"op":"delete","node":"d1999","from":6,"to":7})");
  const auto after_delete = database.examined("reports", ask_all);
  CHECK(after_delete > 0);
  CHECK(after_delete < 40);
}

TEST_CASE_METHOD(Defined<>, "a merge learns an older value, or that there is none, only once") {
  wire.ok(R"({"op":"put","node":"d1","time":0,"data":{"battery":7}})");
  put_numbered_nodes(wire, 3, [](int /*node*/) { return 300; });
  const auto ask = [&] {
    const auto reply = wire.ok(R"({"op":"fleet","fields":["battery"],"max_age":"1h"})");
    CHECK(reply.at_pointer("/groups/0/values/battery/max") == 7);
    // The reply can overtake what its job has left for the table.
    wire.ok("ping");
  };
  CHECK(database.examined("reports", ask) >= 450);
  put_seconds(wire, "d1", 301, 310);
  CHECK(database.examined("reports", ask) == 0);
}

TEST_CASE("a load is shared, goes on when its requests time out, and misses no write") {
  const Database database{Mongod::shared()};
  Proxy proxy{Mongod::shared().port()};
  const Server server{proxy.uri(database.name()), {}, skipping_binary()};
  Wire wire{server.port()};
  put_numbered_nodes(wire, 3'000, one_report);
  std::promise<void> release;
  std::atomic<bool> is_held = false;
  // The load has read the nodes that begin with a 9 by then.
  proxy.on_next("$lte", [&] {
    is_held = true;
    release.get_future().wait();
    return Proxy::Fate::pass;
  });
  CHECK(server.time_out(highest_three, [&] { return is_held.load(); }).at("code") == "timeout");
  Wire waiting{server.port()};
  waiting.send(std::string{highest_three} + '\n');
  database.insert(
      "reports", List{document_of("d999", 5, {{"n", 7'000}}), document_of("e", 5, {{"n", 8'000}})});
  wire.ok(R"({"op":"delete","node":"d2999","all":true})");
  const auto examined = database.examined("reports", [&] {
    release.set_value();
    CHECK(waiting.read().at("ok") == true);
  });
  CHECK(examined < 3'200);
  server.skip(std::chrono::seconds{1});
  CHECK(numbers_in(wire.ok(highest_three)) == Numbers{8'000, 7'000, 2'998});
}

TEST_CASE("a fleet that does not fit is answered from MongoDB, and the setting is named") {
  ShellStack stack{{"--max-cache-bytes=100KiB"}};
  auto& wire = stack.wire;
  put_numbered_nodes(wire, 1'000, one_report);
  for (int time = 0; time < 2; ++time)
    CHECK(numbers_in(wire.ok(highest_three)) == Numbers{999, 998, 997});
  CHECK(wire.ok(R"({"op":"nodes","limit":1})").at("total").is_null());
  const auto log = stack.server.process().output();
  CHECK_THAT(log, ContainsSubstring("raise max-cache-bytes"));
  CHECK(log.find("max-cache-bytes") == log.rfind("max-cache-bytes"));
  CHECK_THAT(text_of(wire.ok("stats").at_pointer("/failures/0/message")),
             ContainsSubstring("raise max-cache-bytes"));
  const auto doctor = "riffle doctor --mongo '" + stack.database.uri() + "'";
  CHECK_THAT(stack.shell.ok(doctor + " --max-cache-bytes 100KiB").out,
             ContainsSubstring("raise max-cache-bytes"));
  CHECK_THAT(stack.shell.ok(doctor).out, !ContainsSubstring("max-cache-bytes"));

  // A part of it fits, and nodes that are asked for by name take turns in what is left.
  CHECK(wire.ok(R"({"op":"nodes","prefix":"d99","limit":1})").at("total") == 11);
  wire.ok(R"({"op":"put","coll":"other","node":"a","data":{}})");
  List names;
  for (int node = 0; node < 1'000; ++node) names.emplace_back(node);
  wire.ok(R"({"op":"latest","coll":"other"})", {{"nodes", names}});
  eventually("it is within its limit",
             [&] { return wire.ok("stats").at_pointer("/cache/bytes").as_int64() <= 102'400; });
  CHECK(stack.database.examined(
            "reports", [&] { wire.ok(R"({"op":"nodes","prefix":"d99","max_age":"1h"})"); }) == 0);
}

TEST_CASE("a range that does not fit leaves the others in memory") {
  Defined<> stack{{"--max-cache-bytes=100KiB"}};
  auto& wire = stack.wire;
  put_numbered_nodes(wire, 1'000, one_report, "a{}");
  put_numbered_nodes(wire, 1'000, one_report, "c{}");
  put_numbered_nodes(wire, 100, one_report, "b{}");
  const auto count = [&](const char* prefix) {
    return wire.ok(R"({"op":"fleet","max_age":"1h"})", {{"prefix", prefix}})
        .at_pointer("/groups/0/nodes");
  };
  CHECK(count("b") == 100);
  for (const auto* prefix : {"a", "c", "a", ""}) CHECK(count(prefix).as_int64() >= 1'000);
  CHECK(stack.database.examined("reports", [&] { CHECK(count("b") == 100); }) == 0);
}

TEST_CASE("merged data that does not fit leaves the newest reports in memory") {
  Defined<> stack{{"--max-cache-bytes=100KiB"}};
  auto& wire = stack.wire;
  put_numbered_nodes(wire, 100, one_report);
  for (int node = 0; node < 100; ++node)
    wire.ok(R"({"op":"put","time":0})", {{"node", fmt::format("d{}", node)},
                                         {"data", Object{{"note", std::string(2'000, 'x')}}}});
  for (int time = 0; time < 2; ++time)
    CHECK(wire.ok(R"({"op":"fleet","having":{"note":{"exists":true}},"max_age":"1h"})")
              .at_pointer("/groups/0/nodes") == 100);
  CHECK_THAT(text_of(wire.ok("stats").at_pointer("/failures/0/message")),
             ContainsSubstring("merged data"));
  CHECK(stack.database.examined("reports", [&] { wire.ok(highest_three, {{"max_age", "1h"}}); }) ==
        0);
}

TEST_CASE_METHOD(Defined<>,
                 "after a delete in most nodes, a page stays small and the fleet is loaded again") {
  put_numbered_nodes(wire, 5'000, [](int /*node*/) { return 2; });
  const Object patient{{"max_age", "1h"}};
  wire.ok(highest_three, patient);
  for (int first = 0; first < 5'000; first += 1'000) {
    List nodes;
    for (int node = first; node < first + 1'000; ++node)
      nodes.emplace_back(fmt::format("d{}", node));
    wire.ok(R"({"op":"delete","from":2,"to":3})", {{"nodes", nodes}});
  }
  constexpr std::string_view page = R"({"op":"nodes","limit":2})";
  CHECK(database.examined("reports", [&] { CHECK(wire.ok(page, patient).at("total").is_null()); }) <
        50);
  const auto again = database.work("reports", [&] {
    CHECK(numbers_in(wire.ok(highest_three, patient)) == Numbers{4'999, 4'998, 4'997});
  });
  CHECK(again.examined < 11'000);
  eventually("all are known again", [&] {
    wire.ok(highest_three, patient);
    return wire.ok(page, patient).at("total") == 5'000;
  });
}

TEST_CASE_METHOD(Defined<>,
                 "a merge finds an older key with a dot, whatever its first part has become") {
  wire.ok(R"({"op":"put","node":"a","time":1,"data":{"battery.v":3}})");
  wire.ok(R"({"op":"put","node":"a","time":2,"data":{"battery":80}})");
  const Object how{{"fresh", GENERATE(false, true)}};
  CHECK(wire.ok(R"({"op":"fleet","having":{"battery.v":3}})", how).at_pointer("/groups/0/nodes") ==
        1);
  CHECK(
      wire.ok(R"({"op":"latest","prefix":"","merge":true,"sort":"battery.v","fields":["battery.v"]})",
              how)
          .at_pointer("/rows/0/data") == parse(R"({"battery.v":3})"));
}

TEST_CASE_METHOD(SkippingStack, "a table that nobody uses is dropped, and its stream with it") {
  put_numbered_nodes(wire, 10, one_report);
  wire.ok(highest_three);
  CHECK(wire.ok("stats").at_pointer("/cache/entries") == 10);
  server.skip(std::chrono::minutes{10});
  eventually("nothing is left", [&] {
    const auto cache = wire.ok("stats").at("cache");
    return cache.at("bytes") == 0 && cache.at("streams") == 0;
  });
}

}  // namespace
}  // namespace riffle::testing
