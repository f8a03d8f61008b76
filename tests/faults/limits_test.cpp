#include "riffle/base/limits.hpp"

#include <algorithm>
#include <array>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>
#include <sys/resource.h>

#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "support/mob.hpp"
#include "support/operator.hpp"

namespace riffle::testing {
namespace {

std::string put_with(const std::string& data) {
  return R"({"op":"put","node":"b","time":1,"on_conflict":"replace","data":)" + data + "}";
}

struct Edge {
  const char* limit;
  std::size_t most;
  std::string (*request_of)(std::size_t size);
};

const std::array edges{
    Edge{"line_bytes", 8 * mebibyte,
         [](std::size_t size) { return fmt::format(R"({{"op":"ping"{:{}}}})", "", size - 13); }},
    Edge{"report_bytes", mebibyte,
         [](std::size_t size) {
           return put_with(fmt::format(R"({{"x":"{:{}}"}})", "", size - 13));
         }},
    Edge{"data_depth", 64,
         [](std::size_t size) {
           return put_with(fmt::format(R"({{"x":{0:[<{1}}{0:]<{1}}}})", "", size - 1));
         }},
    Edge{"batch_reports", 10'000,
         [](std::size_t size) { return put_of(R"({"node":"c","time":#,"data":{}})", size); }},
    Edge{"list_items", 1'000,
         [](std::size_t size) { return R"({"op":"page","nodes":[)" + listed("#", size) + "]}"; }},
    Edge{"aggregate_groups", 100'000,
         [](std::size_t size) {
           return fmt::format(R"({{"op":"agg","node":"a","fields":["n"],"fns":["min"],)"
                              R"("every":"1s","fill":"empty","from":0,"to":{}}})",
                              size);
         }},
};

std::int64_t refusals(Wire& wire, std::string_view limit) {
  return figure(wire, fmt::format("/refusals/{}", limit));
}

std::ptrdiff_t others_under_way(Wire& wire) {
  const auto clients = wire.ok("clients").at("clients").as_array();
  return std::ranges::count_if(clients, [](const Json& c) { return !c.at("op").is_null(); }) - 1;
}

TEST_CASE_METHOD(Stack, "a request at a limit is served, and one past it refused and counted") {
  put_seconds(wire, "a", 1, 1);
  for (const auto& [limit, most, request_of] : edges) {
    INFO(limit);
    CHECK(wire.code(request_of(most)) == "ok");
    CHECK(wire.code(request_of(most + 1)) == "too_large");
    CHECK(refusals(wire, limit) == 1);
  }
}

TEST_CASE("a reply at its limit is sent, and one past it refused and counted") {
  Stack stack{{"--max-reply-bytes", "2000"}};
  const auto ping_answered_in = [&](std::size_t bytes) {
    return stack.wire.code(fmt::format(R"({{"op":"ping","id":"{:{}}"}})", "", bytes - 20));
  };
  CHECK(ping_answered_in(2'000) == "ok");
  CHECK(ping_answered_in(2'001) == "too_large");
  CHECK(refusals(stack.wire, "reply_bytes") == 1);
}

TEST_CASE("a full server refuses the next request at once, and counts it") {
  struct Full {
    const char* limit;
    Words flags;
    int places;
    std::string request;
  };
  const auto [limit, flags, places, request] = GENERATE(
      Full{"queued_jobs", {"--workers=1", "--max-queued-jobs=2"}, 3, "page"},
      Full{"watchers", {"--max-watchers=3"}, 3, "watch"},
      Full{"write_bytes",
           {"--max-write-bytes=90000"},
           3,
           put_with(fmt::format(R"({{"x":"{:10000}"}})", ""))},
      Full{"input_bytes",
           {"--max-input-bytes=1MiB"},
           3,
           R"({"op":"page","fields":[)" + listed(fmt::format(R"("{:40}#")", ""), 1'000) + "]}"});
  INFO(limit);
  Stack stack{flags};
  stack.wire.ok("define");
  Mob mob{stack.server, places};
  {
    const Frozen frozen;
    for (int taken = 0; taken < places; ++taken) {
      mob.wires[taken].send(request + '\n');
      eventually("a place is taken", [&] { return others_under_way(stack.wire) > taken; });
      // Until then, the first request has a place in the queue that is meant for the last.
      eventually("a worker has the first", [&] {
        return stack.wire.ok("stats").at("queues").at("jobs").as_int64() <= taken;
      });
    }
    CHECK(stack.wire.code(request) == "overloaded");
    CHECK(refusals(stack.wire, limit) == 1);
  }
  for (auto& client : mob.wires) CHECK(client.read().at("ok") == true);
}

TEST_CASE("a result past its limit is built alone, and refused beside another") {
  Stack stack{{"--max-result-bytes=1KiB"}};
  const auto groups = [](std::string_view collection, int each) {
    return fmt::format(R"({{"op":"agg","coll":"{}","nodes":["a","b"],"fields":["n"],)"
                       R"("every":"1s","fill":"empty","from":0,"to":{}}})",
                       collection, each);
  };
  for (const auto* name : {"held", "other"}) stack.wire.ok(R"({"op":"define"})", {{"coll", name}});
  stack.wire.ok(put_of(R"({"node":"b","time":#,"data":{}})", 9'000), {{"coll", "held"}});

  const Object data{{"x", std::string(800'000, 'x')}};
  for (const int time : {1, 2, 3})
    stack.wire.ok(R"({"op":"put","node":"a"})", {{"time", time}, {"data", data}});

  Wire first{stack.server.port()};
  {
    // Its result is half built when the query for the rest of the second node's rows is held up.
    const Held held{stack.database, "held", "find"};
    first.send(groups("held", 10'000) + '\n');
    held.await_one();
    await_figure(stack.wire, "/queues/result_bytes", 1);
    CHECK(stack.wire.code(groups("other", 10'000)) == "overloaded");
    CHECK(refusals(stack.wire, "result_bytes") == 1);
    CHECK(stack.wire.code(groups("other", 1'000)) == "ok");
    CHECK(stack.wire.code("page") == "ok");
  }
  CHECK(first.read().at("groups").as_array().size() == 20'000);
  CHECK(stack.wire.code(groups("other", 10'000)) == "ok");
}

TEST_CASE("a watch past the limit on streams still gets every row") {
  Stack stack{{"--max-watch-streams=1"}};
  stack.wire.ok(R"({"op":"define","coll":"first"})");
  stack.wire.ok("define");
  Mob mob{stack.server, 2};
  mob.wires.front().ok(R"({"op":"watch","coll":"first"})");
  mob.wires.back().ok("watch");
  put_seconds(stack.wire, "a", 1, 100);
  CHECK(watched(mob.wires.back(), 100) == count_up_to(100));
  put_seconds(stack.wire, "a", 101, 101);
  CHECK(watched(mob.wires.back(), 1) == Numbers{101});
  CHECK(figure(stack.wire, "/watch/streams") == 1);
}

TEST_CASE("a client past the limit on connections is told so, while the others are busy") {
  Stack stack{{"--max-connections=1"}};
  put_seconds(stack.wire, "a", 1, 1);
  {
    const Frozen frozen;
    // The reply to the first shows that the second has been received.
    stack.wire.send("ping\npage\n");
    stack.wire.read();
    Wire refused{stack.server.port()};
    CHECK(refused.read().at("error").at("code") == "overloaded");
    CHECK_FALSE(refused.read_line());
  }
  CHECK(numbers_in(stack.wire.read()) == Numbers{1});
  CHECK(figure(stack.wire, "/connections/refused") == 1);
  CHECK(refusals(stack.wire, "connections") == 1);
}

TEST_CASE("a TLS client past the limit on connections is told so") {
  const SelfSigned certificate;
  const Database database;
  const Server server{
      database.uri() + "?serverSelectionTimeoutMS=60000",
      {"--max-connections=1", "--tls-cert", certificate.cert, "--tls-key", certificate.key}};
  const auto address = fmt::format("OPENSSL:{},cafile={}", server.address(), certificate.cert);
  const Frozen frozen;
  const Process busy{{"bash", "-c", R"(exec socat -t 60 - "$0" <<<$'ping\npage')", address}};
  await_output(busy, "ok");
  const auto output = run_to_end({"socat", "-u", address, "STDOUT"}).output;
  CHECK(parse(output).at("error").at("code") == "overloaded");
}

TEST_CASE_METHOD(Stack, "a server that has run out of file descriptors says so, and recovers") {
  if (is_sanitized) SKIP("UBSan needs a descriptor of its own to check a virtual call");
  put_seconds(wire, "a", 1, 1);
  const rlimit few{64, 64};
  REQUIRE(prlimit(server.process().id(), RLIMIT_NOFILE, &few, nullptr) == 0);
  {
    Mob mob{server, 100};
    CHECK(mob.wires.front().code("ping") == "ok");
    CHECK(mob.wires.back().read().at("error").at("code") == "overloaded");
    CHECK(numbers_in(wire.ok("page")) == Numbers{1});
    CHECK(figure(wire, "/connections/open") + refusals(wire, "connections") == 101);
  }
  eventually("the clients have left", [&] { return figure(wire, "/connections/open") == 1; });
  CHECK(Wire{server.port()}.code("page") == "ok");
}

}  // namespace
}  // namespace riffle::testing
