#include <atomic>
#include <thread>

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "faults/crowd.hpp"
#include "faults/gauges.hpp"
#include "riffle/model/page.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

using namespace std::chrono_literals;

std::int64_t streams_opened(const Database& database) {
  const auto status = database.deployment().administer(Object{{"serverStatus", 1}});
  return status.at_pointer("/metrics/aggStageCounters/$changeStream").as_int64();
}

TEST_CASE_METHOD(Stack, "watchers that are behind after a restart catch up together") {
  const int count = scaled(1'000);
  wire.ok("define");
  const auto resume = Wire{server.port()}.ok("watch").at("resume");

  // Each second, every node reports once. The reports go through a server that stays up.
  const Server writer{database.uri()};
  std::atomic<int> seconds = 0;
  Crowd fleet{
      1, [&](int /*member*/, const auto& stop) {
        Wire own{writer.port()};
        for (auto due = Clock::now(); !stop.stop_requested(); ++seconds) {
          own.ok(put_of(fmt::format(R"({{"node":#,"time":{0},"data":{{"n":{0}}}}})", seconds + 1),
                        count));
          std::this_thread::sleep_until(due += 1s);
        }
      }};
  server.kill();
  eventually("three seconds are missed", [&] { return seconds >= 3; });
  server.start();

  const auto began = Clock::now();
  const auto opened_before = streams_opened(database);
  Mob mob{server, count};
  for (int node = 0; const auto& watcher : mob.wires) {
    watcher.send(serialize(Object{{"op", "watch"}, {"node", node++}, {"resume", resume}}) + '\n');
  }
  const int sent = seconds + 1;
  for (auto& watcher : mob.wires) {
    auto numbers = watched(watcher, sent);
    numbers.resize(sent);
    REQUIRE(numbers == count_up_to(sent));
  }
  const auto opened = streams_opened(database) - opened_before;
  report(fmt::format("current after {} ms and {} reads", (Clock::now() - began) / 1ms, opened));
  CHECK(opened < 50);
  fleet.finish();
}

TEST_CASE_METHOD(Stack, "a resume dated ahead keeps no other watcher from the live stream") {
  wire.ok("define");
  auto position = from_bookmark(text_of(Wire{server.port()}.ok("watch").at("resume")), "resume");
  eventually("no stream is left", [&] { return figure(wire, "/watch/watchers") == 0; });
  position.place.replace(2, 2, "7F");
  Mob mob{server, 2};
  mob.wires.front().ok(R"({"op":"watch"})", {{"resume", to_bookmark(position)}});
  mob.wires.back().ok("watch");
  put_seconds(wire, "a", 1, 1);
  REQUIRE(watched(mob.wires.back(), 1) == Numbers{1});

  const auto opened_before = streams_opened(database);
  for (int n = 2; n <= 20; ++n) {
    put_seconds(wire, "a", n, n);
    REQUIRE(watched(mob.wires.back(), 1) == Numbers{n});
  }
  CHECK(streams_opened(database) - opened_before < 3);
}

TEST_CASE_METHOD(Stack, "busy collections do not keep the change log from a later one") {
  const auto put_ballast =
      put_of(fmt::format(R"({{"node":"a","time":#,"data":{{"n":#,"x":"{:99000}"}}}})", ""), 60);
  Mob mob{server, 5};
  for (int number = 0; auto& watcher : mob.wires) {
    const Object collection{{"coll", fmt::format("c{}", number++)}};
    wire.ok(R"({"op":"define"})", collection);
    watcher.ok(R"({"op":"watch","fields":["n"]})", collection);
    wire.ok(put_ballast, collection);
    REQUIRE(watched(watcher, 60).size() == 60);
  }
  const auto opened_before = streams_opened(database);
  for (int n = 100; n < 120; ++n) {
    wire.ok(R"({"op":"put","coll":"c4","node":"a"})", {{"time", n}, {"data", Object{{"n", n}}}});
    REQUIRE(watched(mob.wires.back(), 1) == Numbers{n});
  }
  CHECK(streams_opened(database) - opened_before == 0);
}

}  // namespace
}  // namespace riffle::testing
