// What a hosted MongoDB refuses, and what MongoDB cannot pass on, stops no job for good or in
// silence.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "faults.hpp"
#include "support/proxy.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// The one code of all that Atlas refuses.
constexpr int atlas_error = 8'000;

/// Has a command fail as on Atlas, as often as the mode says, for as long as this lives.
class Refusing {
public:
  Refusing(const Mongod& mongo, std::string_view command, const Json& mode) : mongo_(mongo) {
    set_fail_point(mongo, mode,
                   {{"failCommands", List{Json(command)}}, {"errorCode", atlas_error}});
  }
  Refusing(const Refusing&) = delete;
  Refusing& operator=(const Refusing&) = delete;
  ~Refusing() { set_fail_point(mongo_, "off"); }

private:
  const Mongod& mongo_;
};

/// Each has ten reports, which is too many to find the nodes by reading them all.
List put_fleet(Wire& wire, int size) {
  List nodes;
  List reports;
  for (int node = 0; node < size; ++node) {
    nodes.emplace_back(fmt::format("n{:03}", node));
    for (int second = 1; second <= 10; ++second) {
      reports.push_back(
          Object{{"node", nodes.back()}, {"time", second * 10'000}, {"data", Object{{"n", 1}}}});
    }
  }
  wire.ok("put", {{"reports", reports}});
  return nodes;
}

TEST_CASE("where a pipeline may have 50 stages, every request about a fleet works") {
  const Mongod mongo{Mongod::Kind::replica_set, {"--setParameter=internalPipelineLengthLimit=50"}};
  const Database database{mongo};
  const Server writer{database.uri(), with_short_lag(mongo)};
  Wire wire{writer.port()};
  const auto nodes = put_fleet(wire, 200);
  // A new server each time, since one refusal teaches it.
  const auto ask = [&](std::string_view op, const Object& request) {
    const Server fresh{database.uri()};
    return Wire{fresh.port()}.ok(op, request);
  };
  CHECK(ask("nodes", {{"fresh", true}}).at("nodes").as_array().size() == 200);
  // A load skips from node to node only where they are large.
  for (int node = 0; node < 200; ++node) {
    List large;
    for (int second = 0; second < 150; ++second)
      large.push_back(Object{{"node", node}, {"time", second}, {"data", Object{}}});
    wire.ok(R"({"op":"put","coll":"large"})", {{"reports", large}});
  }
  CHECK(ask("fleet", {{"coll", "large"}}).at_pointer("/groups/0/nodes") == 200);
  CHECK(ask("count", {{"nodes", nodes}}).at("count") == 2'000);
  CHECK(ask("page", {{"nodes", nodes}, {"limit", 5'000}}).at("rows").as_array().size() == 2'000);
  CHECK(ask("latest", {{"nodes", nodes}}).at_pointer("/rows/199/node") == "n199");
  wire.ok(R"({"op":"define","coll":"series","layout":"timeseries"})");
  const auto reports = wire.ok("page", {{"limit", 5'000}}).at("rows").as_array();
  CHECK(ask("put", {{"coll", "series"}, {"reports", reports}}).at("stored") == 2'000);
  CHECK(ask("page", {{"coll", "series"}, {"nodes", nodes}, {"limit", 5'000}})
            .at("rows")
            .as_array()
            .size() == 2'000);
  wire.ok(R"({"op":"define","summaries":true})");
  await_summaries(wire);
  CHECK(ask_while_current(wire, "count") == parse(R"({"ok":true,"count":2000,"rows_read":0})"));
}

TEST_CASE("Atlas's refusal of a long pipeline is understood too") {
  const Database database{Mongod::shared()};
  std::optional<Refusing> refusing;
  Proxy network{Mongod::shared().port()};
  Server server{network.uri(database.name())};
  Wire wire{server.port()};
  put_fleet(wire, 100);
  network.on_next("step49", [&] {
    refusing.emplace(Mongod::shared(), "aggregate", Object{{"times", 1}});
    return Proxy::Fate::pass;
  });
  CHECK(wire.ok("nodes", {{"fresh", true}}).at("nodes").as_array().size() == 100);
  await_output(server.process(), "kept to 50 stages");
}

TEST_CASE("a server takes over from a dead maintainer where killSessions is refused") {
  const Database database{Mongod::shared()};
  Server dead{database.uri(), with_short_lag()};
  Wire first{dead.port()};
  first.ok(R"({"op":"define","summaries":true})");
  await_summaries(first);
  dead.kill();
  const Refusing refusing{Mongod::shared(), "killSessions", "alwaysOn"};
  const Server heir{database.uri(), with_short_lag()};
  Wire wire{heir.port()};
  await_summaries(wire);
  CHECK(wire.ok("stats").at_pointer("/summaries/reports/maintainer") == true);
}

TEST_CASE("a change event of over 16 MB stops neither summaries nor retention") {
  const Database database{Mongod::shared()};
  Server server{database.uri(), with_short_lag()};
  Wire wire{server.port()};
  wire.ok(
      R"({"op":"define","layout":"index","retain":"9d","retain_by":"time","summaries":{"retain":"1y"}})");
  await_summaries(wire);
  // The event of the update has the node twice.
  database.insert("reports", List{Json(Object{{"_id", 1},
                                              {"nodeId", std::string(9 << 20, 'x')},
                                              {"measureDate", date_of(days_ago(1))}})});
  update_where(database, "reports", Object{{"_id", 1}}, parse(R"({"$set":{"n":1}})"));
  await_output(server.process(), "too large");
  List fleet;
  for (int n = 0; n < 300; ++n)
    fleet.push_back(document_of(fmt::format("n{}", n / 10), days_ago(1) + n, {}, true));
  database.insert("reports", fleet);
  CHECK(wire.ok("nodes").at("nodes").as_array().size() == 30);

  wire.ok(R"({"op":"put","node":"a","data":{}})", {{"time", days_ago(6)}});
  wire.ok(R"({"op":"define","retain":"3d","confirm":true})");
  eventually("the report has expired",
             [&] { return database.find("reports", Object{{"nodeId", "a"}}).empty(); });
  await_summaries(wire);
  CHECK(wire.ok(R"({"op":"agg","node":"a","fields":[]})").at_pointer("/groups/0/rows") == 1);
}

TEST_CASE("a job that keeps failing says why in the log, in stats and in doctor, until it works") {
  const Database database{Mongod::shared()};
  Server server{database.uri(), with_short_lag()};
  Wire wire{server.port()};
  const auto doctor = [&] {
    return run_to_end({riffle_binary(), "doctor", "--mongo", database.uri()}).output;
  };
  put_seconds(wire, "a", 1, 3);
  {
    const Refusing refusing{Mongod::shared(), "delete", "alwaysOn"};
    wire.ok(R"({"op":"define","retain":"3d","retain_by":"time","confirm":true})");
    await_output(server.process(),
                 "cannot maintain the summaries or retention of 'reports': MongoDB");
    const auto failure = wire.ok("stats").at_pointer("/failures/0");
    CHECK(failure.at("coll") == "reports");
    CHECK_THAT(text_of(failure.at("message")), ContainsSubstring("failCommand"));
    eventually("doctor says why",
               [&] { return doctor().find("failCommand") != std::string::npos; });
  }
  eventually("the failure is over",
             [&] { return wire.ok("stats").at("failures").as_array().empty(); });
  CHECK_THAT(doctor(), ContainsSubstring("0 problems"));
  CHECK(database.find("reports").empty());
}

}  // namespace
}  // namespace riffle::testing
