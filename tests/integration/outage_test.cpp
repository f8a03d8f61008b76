#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>

#include "needs.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view one_put = R"({"op":"put","node":"a","time":9,"data":{"n":9}})";

TEST_CASE("riffle starts without MongoDB and recovers by itself, on a standalone too") {
  Mongod mongod{Mongod::Kind::standalone};
  const Database database{mongod};
  mongod.kill();
  const Server server{database.uri()};
  Wire wire{server.port()};
  const auto refusal = wire.ask(one_put).at("error");
  CHECK(refusal.at("code") == "unavailable");
  CHECK(refusal.at("retry") == true);
  CHECK(wire.ok("info").at("mongo").at("state") == "down");

  mongod.start();
  eventually("a put succeeds", [&] { return wire.code(one_put) == "ok"; });
  CHECK(wire.ok("info").at("mongo").at("state") == "up");
  CHECK(wire.code("watch") == "unsupported");

  mongod.kill();
  mongod.start();
  eventually("a read succeeds", [&] { return wire.code("page") == "ok"; });
  CHECK(wire.ok(one_put).at("status") == "unchanged");
}

TEST_CASE("a standalone's put is not acknowledged before it is in the journal") {
  skip_before_mongodb(8, "fail point for the journal");
  const Mongod mongod{Mongod::Kind::standalone};
  const Database database{mongod};
  const Server server{database.uri()};
  Wire wire{server.port()};
  put_seconds(wire, "a", 1, 1);
  const auto hold_journal = [&](const char* mode) {
    return mongod
        .administer(
            Object{{"configureFailPoint", "pauseJournalFlusherBeforeFlush"}, {"mode", mode}})
        .at("count")
        .as_int64();
  };
  mongod.administer(Object{{"waitForFailPoint", "pauseJournalFlusherBeforeFlush"},
                           {"timesEntered", hold_journal("alwaysOn") + 1},
                           {"maxTimeMS", 60'000}});
  CHECK(wire.code(one_put, {{"timeout", "500ms"}}) == "timeout");
  hold_journal("off");
  CHECK(wire.code(one_put) == "ok");
}

TEST_CASE("with MongoDB frozen, requests time out, the queue fills, and ping is answered") {
  Stack stack{{"--workers", "1", "--max-queued-jobs", "1"}};
  auto& wire = stack.wire;
  put_seconds(wire, "a", 1, 1);
  const Wire patient{stack.server.port()};
  {
    const auto& mongod = Deployment::shared().front().process();
    mongod.freeze();
    const boost::scope::scope_exit thaw{[&] { mongod.signal(SIGCONT); }};
    patient.send("{\"op\":\"page\",\"timeout\":\"1h\"}\n");
    eventually("the worker is taken",
               [&] { return wire.ok("stats").at("queues").at("busy") == 1; });
    CHECK(wire.code(R"({"op":"page","timeout":"300ms"})") == "timeout");
    CHECK(wire.code(one_put, {{"timeout", "100ms"}}) == "timeout");
    CHECK(wire.code("page") == "overloaded");
    CHECK(wire.code("ping") == "ok");
    CHECK(wire.ok("stats").at("queues").at("busy") == 1);
  }
  eventually("the queue empties", [&] { return wire.code("page") == "ok"; });
}

TEST_CASE_METHOD(Defined<>, "a put is not acknowledged without its write concern, resent or not") {
  Deployment::shared().administer(parse(R"({"configureFailPoint":"failCommand",
    "mode":{"times":2},"data":{"failCommands":["insert"],
    "writeConcernError":{"code":64,"errmsg":"waiting for replication timed out"}}})"));
  CHECK(wire.code(one_put) == "timeout");
  CHECK(wire.code(one_put) == "timeout");
  CHECK(wire.ok(one_put).at("status") == "unchanged");
}

TEST_CASE_METHOD(Defined<>, "a full disk is not blamed on the report") {
  Deployment::shared().administer(parse(R"({"configureFailPoint":"failCommand",
    "mode":{"times":1},"data":{"failCommands":["insert"],"errorCode":14031}})"));
  CHECK(wire.code(one_put) == "unavailable");
}

}  // namespace
}  // namespace riffle::testing
