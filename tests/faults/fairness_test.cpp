#include <algorithm>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>
#include <sys/socket.h>

#include "faults/crowd.hpp"
#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "faults/mob.hpp"
#include "riffle/base/time.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using namespace std::chrono_literals;

struct Contended : ShellStack {
  Contended() {
    put_seconds(wire, "small", 1, last_second);
    const auto waits = time_small_requests({});
    quiet = waits[waits.size() / 2];
    quiet_commits = figure(wire, "/commits/count");
    quiet_pages = figure(wire, "/ops/page/count");
  }

  /// Reading all of these nodes takes thousands of queries.
  void store_fleet() {
    for (int second = 0; second < scaled(100); ++second) {
      wire.ok(put_of(fmt::format(R"({{"node":#,"time":{},"data":{{"n":1}}}})", second), 1'000));
    }
  }

  /// A page that passes over the reports of so many nodes, and selects none.
  static std::string slow_page(int nodes) {
    return fmt::format(R"({{"op":"page","timeout":"1h","limit":1,"where":{{"n":0}},"nodes":[{}]}})",
                       listed("#", nodes)) +
           '\n';
  }

  using Milliseconds = std::chrono::duration<double, std::milli>;

  /// Times a put, a small page and a `latest`, again and again. The times are sorted.
  std::vector<Milliseconds> time_small_requests(Duration span) {
    std::vector<Milliseconds> waits;
    for (const auto until = Clock::now() + span; waits.size() < 15 || Clock::now() < until;) {
      const auto began = Clock::now();
      ++last_second;
      put_seconds(wire, "small", last_second, last_second);
      wire.ok(R"({"op":"page","node":"small","limit":10})");
      wire.ok(R"({"op":"latest","node":"small","fields":["n"]})");
      waits.emplace_back(Clock::now() - began);
      std::this_thread::sleep_for(10ms);
    }
    std::ranges::sort(waits);
    return waits;
  }

  /// The median may be ten times that of the quiet server, and `allowance` more.
  void check_served_promptly(Milliseconds allowance = {}) {
    // A sanitizer slows each turn of the load many times over, but hardly the quiet requests, which
    // mostly wait for MongoDB's journal.
    if (is_sanitized) allowance += 1s;
    const auto waits = time_small_requests(1s);
    const auto median = waits[waits.size() / 2];
    report(fmt::format("quiet {:.1f} ms, median {:.1f} ms, worst {:.0f} ms", quiet.count(),
                       median.count(), waits.back().count()));
    CHECK(median < 10 * quiet + allowance);
    CHECK(waits.back() < (is_sanitized ? 30s : 5s));
  }

  std::int64_t last_second = 10;
  Milliseconds quiet{};
  std::int64_t quiet_commits = 0;
  std::int64_t quiet_pages = 0;
  const std::string long_aggregate =
      fmt::format(R"({{"op":"agg","timeout":"1h","combine":true,"fields":["n"],"nodes":[{}]}})",
                  listed("#", 1'000)) +
      '\n';
};

TEST_CASE_METHOD(Contended, "others are served beside long aggregates") {
  store_fleet();
  const Mob mob{server, 32};
  mob.push(long_aggregate, 10);
  await_figure(wire, "/queues/jobs", 20);
  check_served_promptly();
}

TEST_CASE_METHOD(Contended, "others are served beside slow pages") {
  store_fleet();
  const Mob mob{server, 24};
  mob.push(slow_page(50), 200);
  await_figure(wire, "/ops/page/count", quiet_pages + std::ssize(mob.wires) + 8);
  check_served_promptly();
}

TEST_CASE_METHOD(Contended, "others are served beside the slow first pages of new clients") {
  if (is_sanitized) SKIP("under a sanitizer even the small page can count as slow");
  store_fleet();
  const Mob mob{server, 24};
  mob.push(slow_page(1'000));
  await_figure(wire, "/queues/jobs", 10);
  check_served_promptly();
  CHECK(figure(wire, "/queues/jobs") > 0);
}

TEST_CASE_METHOD(Contended, "others are served beside conflicts with a huge report") {
  wire.ok(fmt::format(R"({{"op":"put","node":"huge","time":1,"data":{{{}}}}})",
                      listed(R"("f#":1)", scaled(20'000))));
  const Mob mob{server, 8};
  mob.push(fmt::format("{{\"op\":\"put\",\"timeout\":\"1h\",\"reports\":[{}]}}\n",
                       listed(R"({"node":"huge","time":1,"data":{"n":#}})", 10'000)));
  await_figure(wire, "/commits/count", quiet_commits + 4);
  // A put can share its commit with these, which may take this long to compare.
  check_served_promptly(250ms);
  CHECK(figure(wire, "/queues/write_bytes") > 0);
}

TEST_CASE_METHOD(Contended, "others are served beside many watches that search wide rows") {
  Mob mob{server, scaled(200)};
  for (auto& watcher : mob.wires) {
    watcher.ok(
        fmt::format(R"({{"op":"watch","node":"wide","fields":["n",{}]}})", listed(R"("g#")", 999)));
  }
  wire.ok(put_of(fmt::format(R"({{"node":"wide","time":#,"data":{{"n":#,{}}}}})",
                             listed(R"("f#":1)", scaled(1'400))),
                 20));
  check_served_promptly();
  for (auto& watcher : mob.wires) REQUIRE_FALSE(watched(watcher, 1).empty());
}

TEST_CASE_METHOD(Contended, "others are served beside a bulk import") {
  Process import{shell.command(
      R"(exec riffle import - < <(seq -f '{"node":"bulk","time":%.0f,"n":1}' 1e9 2e9))")};
  await_figure(wire, "/commits/count", quiet_commits + 4);
  check_served_promptly();
  CHECK_FALSE(import.has_ended());
}

TEST_CASE_METHOD(Contended, "others are served beside the longest lines") {
  const auto data = listed(R"("f#":1.5)", 75);
  const auto line =
      put_of(fmt::format(R"({{"node":"bulk","time":#,"data":{{{}}}}})", data), scaled(10'000));
  Crowd sender{1, [&](int /*member*/, const auto& stop) {
                 for (Wire own{server.port()}; !stop.stop_requested();) own.ok(line);
               }};
  check_served_promptly();
  sender.finish();
}

TEST_CASE_METHOD(Contended, "others are served beside watches that search huge rows") {
  Mob mob{server, scaled(8)};
  for (auto& watcher : mob.wires) {
    watcher.ok(
        fmt::format(R"({{"op":"watch","node":"huge","fields":["n",{}]}})", listed(R"("g#")", 999)));
  }
  wire.ok(fmt::format(R"({{"op":"put","node":"huge","data":{{"n":7,{}}}}})",
                      listed(R"("f#":1)", 20'000)));
  check_served_promptly();
  CHECK(watched(mob.wires.front(), 1) == Numbers{7});
}

TEST_CASE_METHOD(Contended, "work for a client that has gone is dropped") {
  store_fleet();
  {
    // No aggregate can finish before its client is known to be gone.
    const Frozen frozen;
    {
      const Mob mob{server, 12};
      mob.push(long_aggregate, 2);
      await_figure(wire, "/queues/jobs", 8);
    }
    eventually("they are closed", [&] { return figure(wire, "/connections/open") == 1; });
    CHECK(figure(wire, "/queues/jobs") == 0);
  }
  eventually("the work ends", [&] { return figure(wire, "/queues/busy") == 0; });
  CHECK(figure(wire, "/ops/agg/count") == 12);
  CHECK(figure(wire, "/ops/agg/errors") == 12);
}

TEST_CASE_METHOD(Contended, "a client that half-closes, waits and then leaves is noticed") {
  const Frozen frozen;
  {
    const Wire leaver{server.port()};
    leaver.send(long_aggregate);
    leaver.half_close();
    char first = 0;
    REQUIRE(recv(leaver.descriptor(), &first, 1, 0) == 1);
  }
  eventually("it is closed", [&] { return figure(wire, "/connections/open") == 1; });
  CHECK(figure(wire, "/errors/timeout") == 1);
}

TEST_CASE_METHOD(Contended, "a client that has only half-closed is not taken for gone") {
  {
    const Frozen frozen;
    wire.send("{\"op\":\"get\",\"id\":1,\"key\":\"none.0000000000\"}\nping\n");
    wire.half_close();
    std::this_thread::sleep_for(1s);
  }
  CHECK(wire.read() == parse(R"({"id":1,"ok":true,"row":null})"));
  CHECK(wire.read_line() == R"({"ok":true})");
  CHECK_FALSE(wire.read_line());
}

}  // namespace
}  // namespace riffle::testing
