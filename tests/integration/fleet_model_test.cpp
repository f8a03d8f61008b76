// Every answer from memory is compared with the one that MongoDB gives, while reports change.

#include <future>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "integration/needs.hpp"
#include "support/replica_set.hpp"
#include "support/spread.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

constexpr std::array present_questions{
    R"({"op":"latest","node":"a1"})",
    R"({"op":"latest","nodes":["b.2","a1","none","a10","a1"],"merge":true})",
    R"({"op":"latest","prefix":""})",
    R"({"op":"latest","prefix":"a1","limit":2,"after":"a1"})",
    R"({"op":"latest","prefix":"a","having":{"$or":[{"temp":{"lt":30}},{"gps.lat":{"exists":true}}]}})",
    R"({"op":"latest","prefix":"","sort":"temp","limit":4,"fields":["temp"]})",
    R"({"op":"latest","prefix":"","sort":"gps.lat","order":"asc","limit":3,"merge":true})",
    R"({"op":"latest","prefix":"b","merge":true,"having":{"battery":{"lt":50}},"fields":["gps"]})",
    R"({"op":"latest","prefix":"","merge":true,"lookback":"20s"})",
    R"({"op":"nodes"})",
    R"({"op":"nodes","prefix":"a","contains":"A1"})",
    R"({"op":"nodes","silent_since":1700000050})",
    R"({"op":"fleet","fields":["temp","gps.lat"],"fns":["min","avg","median"]})",
    R"({"op":"fleet","prefix":"b","having":{"battery":{"gt":20}},"fields":["gps"],"fns":["counts"]})",
    R"({"op":"fleet","nodes":["a1","a2"],"silent_since":1700000058,"lookback":"10s","fields":["battery"]})",
};

constexpr std::int64_t first_random_second = 1'700'000'000;

/// Writes to `reports`, through a server or as another program.
class RandomWriter {
public:
  RandomWriter(const Database& database, Wire& wire, unsigned seed)
      : database_(database), wire_(wire), random_(seed) {}

  void put(int count) {
    List reports;
    while (std::cmp_less(reports.size(), count)) {
      // Some are dated far ahead, and nearly all are late.
      const auto second =
          first_random_second + random_() % 60 + (random_() % 12 == 0 ? 400'000'000 : 0);
      reports.push_back(Object{{"node", node()}, {"time", second}, {"data", data()}});
    }
    wire_.ask(R"({"op":"put"})", {{"reports", reports}});
  }

  void change_through_server() {
    if (random_() % 4 > 0) {
      put(3);
    } else {
      const auto from = first_random_second + random_() % 60;
      wire_.ask(R"({"op":"delete","to":"2037-01-01"})", {{"node", node()}, {"from", from}});
    }
  }

  /// Half of the time it changes a node's newest report.
  void change_directly() {
    const auto name = node();
    Object filter{{"nodeId", name}, {"mark", Object{{"$mod", List{3, random_() % 3}}}}};
    const auto row =
        wire_.ask(R"({"op":"latest","fresh":true})", {{"node", name}}).as_object()["row"];
    if (random_() % 2 == 0 && !row.is_null()) filter["mark"] = row.at("data").at("mark");
    if (random_() % 2 == 0) {
      delete_where(database_, filter);
    } else {
      update_where(database_, "reports", filter, Object{{"$set", data()}});
    }
  }

private:
  std::string node() {
    return fmt::format("{}{}", std::array{"a", "a", "b."}.at(random_() % 3), random_() % 12);
  }

  Object data() {
    const auto value = [this] { return static_cast<int>(random_() % 100); };
    Object data{{"mark", random_() % 1'000'000}};
    if (random_() % 4 > 0) data["temp"] = value();
    if (random_() % 4 == 0) data["battery"] = value();
    const auto gps = random_() % 8;
    if (gps < 2) data["gps"] = Object{{gps == 0 ? "lat" : "lon", value()}};
    if (gps == 2) data["gps"] = "lost";
    return data;
  }

  const Database& database_;
  Wire& wire_;
  std::mt19937 random_;
};

/// Memory may know of a later arrival than a read does, and of no earlier one.
void take_out_arrivals(Json& remembered, Json& fresh) {
  if (!fresh.as_object().contains("nodes")) return;
  auto& nodes = remembered.at("nodes").as_array();
  REQUIRE(nodes.size() == fresh.at("nodes").as_array().size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    auto& read = fresh.at("nodes").at(i).at("received");
    CHECK(text_of(nodes[i].at("received")) >= text_of(read));
    nodes[i].at("received") = read = nullptr;
  }
}

void check_equals_fresh(Wire& wire, const Object& more = {}) {
  for (const auto* question : present_questions) {
    CAPTURE(question);
    auto remembered = wire.ok(question, more);
    auto fresh = wire.ok(question, {{"fresh", true}});
    take_out_arrivals(remembered, fresh);
    REQUIRE_THAT(difference_between(remembered, fresh), Catch::Matchers::Equals(""));
  }
}

/// Asks once other programs' writes must count.
void check_after_max_age(const Server& server, Wire& wire) {
  server.skip(std::chrono::seconds{1});
  check_equals_fresh(wire);
}

void check_random_changes(const Database& database, const Server& server, Wire& wire,
                          bool is_series) {
  const Server second{database.uri()};
  Wire other{second.port()};
  RandomWriter own{database, wire, 1};
  RandomWriter foreign{database, other, 2};
  const auto change_elsewhere = [&] {
    foreign.change_through_server();
    if (!is_series) foreign.change_directly();
  };
  foreign.put(200);
  {
    auto writing = std::async(std::launch::async, [&] {
      for (int i = 0; i < 10; ++i) change_elsewhere();
    });
    for (const auto* question : present_questions) wire.ok(question);
    writing.get();
  }
  for (int round = 0; round < 5; ++round) {
    check_after_max_age(server, wire);
    for (int i = 0; i < 4; ++i) own.change_through_server();
    check_equals_fresh(wire, {{"max_age", "1h"}});
    for (int i = 0; i < 5; ++i) change_elsewhere();
  }
  check_after_max_age(server, wire);
}

TEST_CASE("the present in memory equals fresh, in every layout and deployment") {
  const auto [shape, definition] = GENERATE(table<std::string, std::string>({
      {"usual", every_layout[0]},
      {"usual", every_layout[2]},
      {"usual", every_layout[4]},
      {"usual", R"({"op":"define","layout":"index","summaries":true})"},
      {"usual", layouts_with_series().back()},
      {"standalone", every_layout[2]},
      {"sharded", every_layout[0]},
  }));
  CAPTURE(shape, definition);
  const bool is_series = definition.find("timeseries") != std::string::npos;
  if (is_series) skip_before_mongodb(7, "deletes in a time series");
  if (definition.find("summaries") != std::string::npos) {
    skip_without_change_streams();
    skip_before_mongodb(6, "pre-images");
  }
  std::optional<Mongod> standalone;
  const Deployment* mongo = shape == "sharded" ? &Cluster::shared() : &Deployment::shared();
  if (shape == "standalone") mongo = &standalone.emplace(Mongod::Kind::standalone);
  const Database database{*mongo};
  const Server server{database.uri(), {}, skipping_binary()};
  Wire wire{server.port()};
  if (shape == "sharded") {
    const Chunks chunks{database, wire, definition};
    chunks.split("a5", 0);
    chunks.move("a5", 0, 1);
  } else {
    wire.ok(definition);
  }
  check_random_changes(database, server, wire, is_series);

  database.command(Object{{"drop", "reports"}});
  server.skip(std::chrono::seconds{1});
  for (const auto* question : present_questions) CHECK(wire.code(question) == "no_collection");
  RandomWriter{database, wire, 3}.put(20);
  check_equals_fresh(wire);
}

TEST_CASE("the present in memory equals fresh after a failover, and after a lost history") {
  ReplicaSet set;
  const Database database{set};
  const Server server{database.uri(), {}, skipping_binary()};
  const Server second{database.uri()};
  Wire wire{server.port()};
  Wire other{second.port()};
  RandomWriter foreign{database, other, 4};
  foreign.put(200);
  const auto change_and_check = [&] {
    for (int i = 0; i < 8; ++i) {
      foreign.change_through_server();
      foreign.change_directly();
    }
    check_after_max_age(server, wire);
    eventually("the stream is back",
               [&] { return wire.ok("stats").at("cache").at("streams") == 1; });
    check_after_max_age(server, wire);
  };
  change_and_check();

  set.primary().kill();
  set.primary();
  eventually("both servers have found the new primary", [&] {
    return wire.code(R"({"op":"count"})") == "ok" && other.code(R"({"op":"count"})") == "ok";
  });
  change_and_check();

  set.administer(parse(R"({"configureFailPoint":"failCommand","mode":{"times":1},
      "data":{"failCommands":["getMore"],"errorCode":286}})"));
  eventually("the stream is lost", [&] { return wire.ok("stats").at("cache").at("streams") == 0; });
  change_and_check();
}

TEST_CASE_METHOD(SkippingStack, "the present in memory follows expiry, and the passing of time") {
  skip_without_change_streams();
  define_reports(*this, every_layout[1]);
  RandomWriter{database, wire, 5}.put(100);
  wire.ok(R"({"op":"put","node":"a1","time":"now-1m","data":{"mark":0}})");
  check_equals_fresh(wire);
  wire.ok(R"({"op":"put","node":"a1","time":"now+300ms","data":{"mark":1}})");
  eventually("the report's time has come", [&] {
    return wire.ok(R"({"op":"latest","prefix":"a1","limit":1})").at_pointer("/rows/0/data/mark") ==
           1;
  });

  // Through another server, so that this one's table stays.
  const Server second{database.uri(), with_short_lag()};
  Wire{second.port()}.ok(R"({"op":"define","retain":"3d","retain_by":"time","confirm":true})");
  eventually("the old reports are deleted",
             [&] { return wire.ok(R"({"op":"count","to":"now-1d"})").at("count") == 0; });
  check_after_max_age(server, wire);
  CHECK(wire.ok(R"({"op":"latest","prefix":""})").at("rows").as_array().size() == 1);
}

}  // namespace
}  // namespace riffle::testing
