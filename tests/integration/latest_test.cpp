#include <random>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view fleet_latest = R"({"op":"latest","nodes":[0,1,2,3]})";

std::int64_t cache_figure(Wire& wire, std::string_view name) {
  return wire.ok("stats").at("cache").at(name).as_int64();
}

bool has_cache_streams() {
  return !Deployment::shared().is_standalone() && !Deployment::shared().is_sharded();
}

/// The time within which anyone else's write must count.
constexpr std::chrono::seconds promised_delay{1};

/// Returns once any stream has caught up with that time too, so that the cache is trusted again.
void pass_the_promised_delay(const Server& server, Wire& wire) {
  server.skip(promised_delay);
  eventually("the stream is current", [&] {
    const auto lag = wire.ok("stats").at_pointer("/cache/lag_ms");
    return lag.is_null() || std::chrono::milliseconds{lag.as_int64()} < promised_delay;
  });
}

/// Returns once entries are being kept by the change stream, where there can be one.
void warm_up(const Server& server, Wire& wire) {
  wire.ok(fleet_latest);
  if (!has_cache_streams()) return;
  eventually("the stream keeps entries", [&] {
    wire.ok(fleet_latest);
    const auto hits = cache_figure(wire, "hits");
    pass_the_promised_delay(server, wire);
    wire.ok(fleet_latest);
    return cache_figure(wire, "hits") == hits + 4;
  });
}

void change_at_random(Wire& wire, std::mt19937& random) {
  const auto node = std::to_string(random() % 4);
  const auto second = static_cast<std::int64_t>(random() % 30);
  if (random() % 3 > 0) {
    put_seconds(wire, node, second, second);
  } else {
    wire.ok(R"({"op":"delete","to":99})", {{"node", node}, {"from", second}});
  }
}

void check_is_fresh(Wire& wire) {
  REQUIRE(wire.ok(fleet_latest) == wire.ok(fleet_latest, {{"fresh", true}}));
}

TEST_CASE_METHOD(SkippingStack,
                 "latest equals fresh: at once for own writes, in a second for others") {
  define_reports(*this, GENERATE(every_layout.at(0), every_layout.at(2), every_layout.at(4)));
  const Server second{database.uri()};
  Wire other{second.port()};
  Wire racer{server.port()};
  std::mt19937 random{5};
  for (int step = 0; step < 100; ++step) {
    racer.send(std::string{fleet_latest} + '\n');
    change_at_random(wire, random);
    racer.read();
    check_is_fresh(wire);
  }
  warm_up(server, wire);
  for (int step = 0; step < 6; ++step) change_at_random(other, random);
  pass_the_promised_delay(server, wire);
  check_is_fresh(wire);

  for (const auto* node : {"0", "1", "2", "3"}) put_seconds(wire, node, 40, 40);
  warm_up(server, wire);
  const auto by_node = [](int node) { return Object{{"nodeId", std::to_string(node)}, {"n", 40}}; };
  const auto update = [&](int node, std::string_view change) {
    const Object one{{"q", by_node(node)}, {"u", parse(change)}, {"multi", true}};
    database.command(Object{{"update", "reports"}, {"updates", List(1, one)}});
  };
  update(0, R"({"$set":{"n":41}})");
  // MongoDB changes a shard key only inside a transaction.
  if (!database.deployment().is_sharded()) update(1, R"({"$set":{"nodeId":"elsewhere"}})");
  database.command(
      Object{{"delete", "reports"}, {"deletes", List(1, Object{{"q", by_node(2)}, {"limit", 0}})}});
  pass_the_promised_delay(server, wire);
  check_is_fresh(wire);

  database.command(Object{{"drop", "reports"}});
  pass_the_promised_delay(server, wire);
  CHECK(wire.code(fleet_latest) == "no_collection");
}

TEST_CASE_METHOD(SkippingStack, "a stream that is held up keeps no entry") {
  if (!has_cache_streams()) SKIP("only on a replica set does a stream keep entries");
  put_seconds(wire, "0", 1, 1);
  warm_up(server, wire);
  CHECK(cache_figure(wire, "streams") == 1);
  const auto hold_majority = [](const char* mode) {
    Deployment::shared().administer(
        Object{{"configureFailPoint", "disableSnapshotting"}, {"mode", mode}});
  };
  hold_majority("alwaysOn");
  const boost::scope::scope_exit release{[&] { hold_majority("off"); }};
  database.command(parse(R"({"insert":"reports","documents":[{"_id":"0.0000000002","n":2}],
                             "writeConcern":{"w":1}})"));
  server.skip(promised_delay);
  CHECK(wire.ok(fleet_latest).at("rows").at(0).at("data").at("n") == 2);
}

TEST_CASE_METHOD(Stack, "a report from a fast clock becomes the latest when its time comes") {
  define_reports(*this, R"({"op":"define","precision":"ms"})");
  put_seconds(wire, "a", 1, 1);
  wire.ok(R"({"op":"put","node":"a","time":"now+1h","data":{"n":2}})");
  const auto newest = [&](const Json& at) {
    return wire.ok(R"({"op":"latest","node":"a"})", {{"at", at}}).at("row");
  };
  CHECK(newest(nullptr).at("data").at("n") == 1);
  CHECK(newest("now+61m").at("data").at("n") == 2);
  CHECK(newest(0).is_null());
  CHECK(cache_figure(wire, "streams") == 0);
}

}  // namespace
}  // namespace riffle::testing
