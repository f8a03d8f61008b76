// What happens between riffle and MongoDB.
#include <concepts>
#include <future>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "faults/resender.hpp"
#include "support/mob.hpp"
#include "support/operator.hpp"
#include "support/proxy.hpp"

namespace riffle::testing {
namespace {

using namespace std::chrono_literals;
using Fate = Proxy::Fate;

/// A stack whose server reaches MongoDB through a proxy.
struct Proxied {
  explicit Proxied(Words flags = {}, std::chrono::microseconds delay = {})
      : proxy(database.deployment().front().port(), {delay}),
        server(proxy.uri(database.name()), std::move(flags), skipping_binary()) {}

  /// Does something just before MongoDB receives the next update.
  void before_update(std::invocable auto action) {
    proxy.on_next("$replaceWith", [action] {
      action();
      return Fate::pass;
    });
  }

  /// The future is ready once the command has been met.
  std::future<void> on_next(std::string command, Fate fate) {
    const auto met = std::make_shared<std::promise<void>>();
    proxy.on_next(std::move(command), [met, fate] {
      met->set_value();
      return fate;
    });
    return met->get_future();
  }

  Json data_of(std::string_view node) {
    return wire.ok(R"({"op":"latest","fresh":true})", {{"node", node}}).at("row").at("data");
  }

  Database database;
  Proxy proxy;
  Server server;
  Wire wire{server.port()};
};

TEST_CASE_METHOD(Proxied,
                 "an update whose collection is renamed goes to the one that has the name") {
  const std::string on_conflict = GENERATE("merge", "replace");
  const bool has_successor = GENERATE(false, true);
  put_seconds(wire, "a", 1, 1);
  const auto original = database.find("reports");
  before_update([&] {
    database.deployment().administer(Object{{"renameCollection", database.name() + ".reports"},
                                            {"to", database.name() + ".old"}});
    if (!has_successor) return;
    // A copy, in which the same `_id` is another program's document.
    Server second{database.uri()};
    Wire{second.port()}.ok(R"({"op":"define","layout":"index"})");
    database.insert("reports", original);
  });
  const auto reply = wire.ask(R"({"op":"put","node":"a","time":1,"data":{"m":2}})",
                              {{"on_conflict", on_conflict}});
  CHECK(database.find("old") == original);
  if (has_successor) {
    CHECK(reply.at("error").at("field") == "on_conflict");
    CHECK(database.find("reports") == original);
  } else {
    CHECK(reply.at("status") == "stored");
    CHECK(data_of("a") == parse(R"({"m":2})"));
  }
}

TEST_CASE_METHOD(Proxied,
                 "an update whose report is deleted stores it anew, and its neighbours stand") {
  const bool is_put_again = GENERATE(false, true);
  wire.ok(put_of(R"({"node":#,"time":1,"data":{"n":1}})", 8));
  before_update([&] {
    database.command(parse(R"({"delete":"reports","deletes":[{"q":{"nodeId":"5"},"limit":1}]})"));
    if (is_put_again) {
      database.insert("reports",
                      parse(R"([{"_id":"5.0000000001","createTime":{"$date":5},"n":7}])"));
    }
  });
  const auto reply =
      wire.ok(put_of(R"({"node":#,"time":1,"data":{"m":2}})", 8), {{"on_conflict", "merge"}});
  CHECK(reply.at("stored") == (is_put_again ? 0 : 1));
  CHECK(reply.at("updated") == (is_put_again ? 8 : 7));
  CHECK(data_of("5") == parse(is_put_again ? R"({"n":7,"m":2})" : R"({"m":2})"));
  CHECK(database.find("reports", parse(R"({"n":1,"m":2})")).size() == 7);
}

TEST_CASE_METHOD(Proxied, "an update is sent again after its connection breaks") {
  put_seconds(wire, "a", 1, 1);
  const auto met = on_next("$replaceWith", Fate::reset);
  CHECK(wire.ok(R"({"op":"put","node":"a","time":1,"data":{"m":2},"on_conflict":"merge"})")
            .at("status") == "updated");
  CHECK(met.wait_for(0s) == std::future_status::ready);
}

TEST_CASE("a silent connection holds neither its worker nor its client's resends") {
  Proxied stack{{"--workers=1"}};
  auto& wire = stack.wire;
  put_seconds(wire, "a", 1, 1);
  const auto [command, request] = GENERATE(
      table<std::string, std::string>({{"insert", R"({"op":"put","node":"a","time":2,"data":{}})"},
                                       {"batchSize", R"({"op":"page"})"}}));
  CHECK(stack.server.time_out(request, stack.proxy.silence_next(command)).at("code") == "timeout");
  CHECK(wire.code(request) == "ok");
}

TEST_CASE("an aggregate whose later batch is lost fails whole, and lets go of its worker") {
  Proxied stack{{"--workers=2"}};
  auto& wire = stack.wire;
  for (int first = 1; first < 25'000; first += 5'000) put_seconds(wire, "a", first, first + 4'999);
  const std::string request = R"({"op":"agg","node":"a","fields":["n"],"fns":["sum"]})";
  stack.on_next("batchSize", Fate::pass);
  CHECK(stack.server.time_out(request, stack.proxy.silence_next("batchSize")).at("code") ==
        "timeout");
  CHECK(wire.ok(request).at("groups").at(0).at("values").at("n") ==
        parse(R"({"count":25000,"ignored":0,"sum":312512500})"));
}

TEST_CASE_METHOD(Proxied,
                 "a watch goes on after its stream, and then its catching up, fall silent") {
  wire.ok("define");
  Wire watcher{server.port()};
  watcher.ok("watch");
  put_seconds(wire, "a", 1, 1);
  REQUIRE(watched(watcher, 1) == Numbers{1});
  on_next("getMore", Fate::go_silent).wait();
  on_next("$changeStream", Fate::go_silent);
  put_seconds(wire, "a", 2, 3);
  CHECK(watched(watcher, 2) == Numbers{2, 3});
}

TEST_CASE_METHOD(Stack, "a long call is waited for, and an index is built even if nobody waits") {
  database.insert("reports", parse(R"([{"nodeId":"a","measureDate":{"$date":0},"n":1}])"));
  const auto pause_builds = [this](const char* mode) {
    database.deployment().administer(
        Object{{"configureFailPoint", "hangAfterInitializingIndexBuild"}, {"mode", mode}});
  };
  pause_builds("alwaysOn");
  Wire patient{server.port()};
  patient.send("{\"op\":\"define\",\"layout\":\"index\",\"timeout\":\"1m\"}\n");
  CHECK(wire.code(R"({"op":"define","layout":"index","timeout":"200ms"})") == "timeout");
  std::this_thread::sleep_for(6s);
  CHECK(figure(wire, "/queues/busy") == 1);
  pause_builds("off");
  CHECK(patient.read().at("ok") == true);
  CHECK(numbers_in(wire.ok("page")) == Numbers{1});
}

TEST_CASE_METHOD(Proxied, "one reset connection disturbs no call on another") {
  put_seconds(wire, "a", 1, 1);
  std::promise<void> is_held;
  std::promise<void> release;
  proxy.on_next("deletes", [&] {
    is_held.set_value();
    release.get_future().wait();
    return Fate::pass;
  });
  // The driver does not retry a delete of many.
  Wire other{server.port()};
  other.send("{\"op\":\"delete\",\"node\":\"a\",\"from\":0,\"to\":9}\n");
  is_held.get_future().wait();
  for (int i = 0; i < 3; ++i) {
    std::this_thread::sleep_for(700ms);
    on_next("batchSize", Fate::reset);
    CHECK(wire.code("page") == "ok");
  }
  release.set_value();
  CHECK(other.read() == parse(R"({"ok":true,"deleted":1})"));
}

TEST_CASE("reads that wait on the network do not hold up a small one") {
  Proxied stack{{"--max-list-items=10000"}, 10ms};
  stack.wire.ok(put_of(R"({"node":#,"time":1,"data":{"n":1}})", 10'000));
  const Mob mob{stack.server, 16};
  // Each seeks every node in vain, which takes dozens of commands.
  std::string nodes = "0";
  for (int node = 1; node < 10'000; ++node) nodes += ',' + std::to_string(node);
  mob.push(R"({"op":"page","timeout":"1h","from":2,"nodes":[)" + nodes + "]}\n");
  await_figure(stack.wire, "/queues/jobs", 9);
  CHECK(numbers_in(stack.wire.ok(R"({"op":"page","node":1})")) == Numbers{1});
  CHECK(figure(stack.wire, "/ops/page/count") == 1);
}

TEST_CASE("a URI that names one member follows the primary") {
  ReplicaSet set;
  const Database database{set};
  auto& named = set.primary();
  const Server server{named.uri(database.name())};
  Resender client{server.port()};
  const auto put = [&](int n) {
    client.ok({{"op", "put"}, {"node", "a"}, {"time", n}, {"data", Object{{"n", n}}}});
  };
  put(1);
  Wire watcher{server.port()};
  watcher.ok("watch");

  fail_over(set);
  set.settle();
  REQUIRE_FALSE(named.takes_writes());
  put(2);
  CHECK(numbers_in(client.ok({{"op", "page"}})) == Numbers{1, 2});
  CHECK(watched(watcher, 1) == Numbers{2});

  const Server later{named.uri(database.name())};
  Resender{later.port()}.ok(
      {{"op", "put"}, {"node", "a"}, {"time", 3}, {"data", Object{{"n", 3}}}});
  named.kill();
  put(4);
  CHECK(watched(watcher, 2) == Numbers{3, 4});
}

TEST_CASE("a member behind a mapped port is used, though its own name cannot be reached") {
  // The set knows it by the address of a proxy, which is then taken away.
  MongoProcess member{"mongod", {"--replSet=riffle", "--wiredTigerCacheSizeGB=0.25"}};
  member.start();
  std::optional<Proxy> own_name{std::in_place, member.port()};
  const List hosts(1, Object{{"_id", 0}, {"host", own_name->address()}});
  member.administer(Object{{"replSetInitiate", Object{{"_id", "riffle"}, {"members", hosts}}}});
  member.await_writes();
  own_name.reset();

  const Server server{member.uri("mapped")};
  Wire wire{server.port()};
  put_seconds(wire, "a", 1, 2);
  CHECK(numbers_in(wire.ok("page")) == Numbers{1, 2});
}

TEST_CASE("minPoolSize does not make connections churn") {
  const Database database;
  const Proxy proxy{database.deployment().front().port()};
  const Server server{proxy.uri(database.name()) + "?minPoolSize=1"};
  Mob mob{server, 8};
  mob.wires.front().ok("define");
  mob.push("page\n", 200);
  for (auto& client : mob.wires) {
    for (int i = 0; i < 200; ++i) REQUIRE(client.read().at("ok") == true);
  }
  CHECK(proxy.connections() < 20);
}

}  // namespace
}  // namespace riffle::testing
