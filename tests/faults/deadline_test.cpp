#include <array>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "faults/resender.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

/// Every op that needs MongoDB.
constexpr std::array requests_for_mongodb{
    R"({"op":"put","node":"a","time":9,"data":{"n":9}})",
    R"({"op":"get","key":"a.0000000001"})",
    R"({"op":"latest","node":"a","fresh":true})",
    R"({"op":"page"})",
    R"({"op":"open"})",
    R"({"op":"next"})",
    R"({"op":"prev"})",
    R"({"op":"seek","at":"end"})",
    R"({"op":"scan"})",
    R"({"op":"collections"})",
    R"({"op":"watch"})",
    R"({"op":"agg","node":"a","fields":["n"]})",
    R"({"op":"nodes"})",
    R"({"op":"delete","node":"b","from":0,"to":1})",
    R"({"op":"define"})",
};

void send_with_timeout(const Wire& wire, std::string_view request, std::string_view timeout) {
  request.remove_suffix(1);
  wire.send(fmt::format("{},\"timeout\":\"{}\"}}\n", request, timeout));
}

TEST_CASE_METHOD(Stack, "every op is answered by its deadline while MongoDB is frozen") {
  put_seconds(wire, "a", 1, 3);
  Mob mob{server, requests_for_mongodb.size()};
  for (auto& client : mob.wires) client.ok(R"({"op":"open","limit":1})");
  // If every worker is stuck for an hour, only the reactor can be keeping the deadlines.
  const bool are_workers_taken = GENERATE(false, true);
  const Mob patient{server, 16};
  const Wire writer{server.port()};
  {
    const Frozen frozen;
    if (are_workers_taken) {
      for (const auto& reader : patient.wires) send_with_timeout(reader, R"({"op":"page"})", "1h");
      send_with_timeout(writer, requests_for_mongodb.front(), "1h");
      await_figure(wire, "/queues/busy", figure(wire, "/queues/workers"));
    }
    for (std::size_t i = 0; i < mob.wires.size(); ++i) {
      send_with_timeout(mob.wires[i], requests_for_mongodb.at(i), "700ms");
    }
    for (std::size_t i = 0; i < mob.wires.size(); ++i) {
      const auto reply = mob.wires[i].read();
      CAPTURE(requests_for_mongodb.at(i), reply);
      CHECK(reply.at("error").at("code") == "timeout");
    }
    CHECK(wire.ok(R"({"op":"info","timeout":"100ms"})").at("mongo").at("state") == "slow");
    CHECK(wire.code("ping") == "ok");
    if (are_workers_taken) CHECK(figure(wire, "/queues/busy") == figure(wire, "/queues/workers"));
  }
  for (auto& client : mob.wires) CHECK(numbers_in(client.ok("next")) == Numbers{2});
}

TEST_CASE("service moves to a new primary while the old one stays frozen") {
  ReplicaSet set;
  const Database database{set};
  const Server server{database.uri() + "&connectTimeoutMS=2000"};
  Resender client{server.port()};
  client.ok({{"op", "define"}});
  Wire watcher{server.port()};
  watcher.ok("watch");

  const Frozen frozen{set.primary().process()};
  const Mob stuck{server, 16};
  stuck.push("page\n");
  client.ok({{"op", "put"}, {"node", "a"}, {"time", 1}, {"data", Object{{"n", 1}}}});
  CHECK(numbers_in(client.ok({{"op", "page"}})) == Numbers{1});
  CHECK(watched(watcher, 1) == Numbers{1});
}

}  // namespace
}  // namespace riffle::testing
