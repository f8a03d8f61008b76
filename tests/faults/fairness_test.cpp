#include <algorithm>
#include <ranges>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>
#include <sys/socket.h>

#include "faults/crowd.hpp"
#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "riffle/base/time.hpp"
#include "support/mob.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using namespace std::chrono_literals;

struct Contended : ShellStack {
  Contended() {
    put_seconds(wire, "small", 1, last_second);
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

  /// Asks for a put, a small page and a `latest`, again and again. Returns how many requests of the
  /// load, which are of this op, were answered during the median round.
  std::int64_t overtaken_by(std::string_view op) {
    const auto pointer = fmt::format("/ops/{}/count", op);
    const std::int64_t own = op == "put" || op == "page" ? 1 : 0;
    std::vector<std::int64_t> counts;
    for (auto before = figure(wire, pointer); counts.size() < 15;) {
      ++last_second;
      put_seconds(wire, "small", last_second, last_second);
      wire.ok(R"({"op":"page","node":"small","limit":10})");
      wire.ok(R"({"op":"latest","node":"small","fields":["n"]})");
      const auto after = figure(wire, pointer);
      counts.push_back(after - std::exchange(before, after) - own);
    }
    std::ranges::sort(counts);
    report(fmt::format("overtaken by {} at the median, {} at worst", counts[7], counts.back()));
    return counts[7];
  }

  std::int64_t last_second = 10;
  std::int64_t quiet_commits = 0;
  std::int64_t quiet_pages = 0;
  const std::string long_aggregate =
      fmt::format(R"({{"op":"agg","timeout":"1h","combine":true,"fields":["n"],"nodes":[{}]}})",
                  listed("#", 1'000)) +
      '\n';
};

// A small request that had to wait its turn would be overtaken by one request of each client that
// makes the load, less those that are running already. A round has three small requests.

TEST_CASE_METHOD(Contended, "others are served beside long aggregates") {
  store_fleet();
  const Mob mob{server, 32};
  mob.push(long_aggregate, 10);
  await_figure(wire, "/queues/jobs", 20);
  CHECK(overtaken_by("agg") < 8);
  CHECK(figure(wire, "/queues/jobs") > 0);
}

TEST_CASE_METHOD(Contended, "others are served beside slow pages") {
  store_fleet();
  const Mob mob{server, 24};
  mob.push(slow_page(50), 200);
  await_figure(wire, "/ops/page/count", quiet_pages + std::ssize(mob.wires) + 8);
  CHECK(overtaken_by("page") < 12);
  CHECK(figure(wire, "/ops/page/count") < std::ssize(mob.wires) * 200);
}

TEST_CASE_METHOD(Contended, "others are served beside the slow first pages of new clients") {
  if (is_sanitized) SKIP("under a sanitizer even the small page can count as slow");
  store_fleet();
  const Mob mob{server, 24};
  mob.push(slow_page(1'000));
  await_figure(wire, "/queues/jobs", 10);
  CHECK(overtaken_by("page") < 4);
  CHECK(figure(wire, "/queues/jobs") > 0);
}

TEST_CASE_METHOD(Contended, "others are served beside conflicts with a huge report") {
  wire.ok(fmt::format(R"({{"op":"put","node":"huge","time":1,"data":{{{}}}}})",
                      listed(R"("f#":1)", scaled(20'000))));
  const Mob mob{server, 8};
  mob.push(fmt::format("{{\"op\":\"put\",\"timeout\":\"1h\",\"reports\":[{}]}}\n",
                       listed(R"({"node":"huge","time":1,"data":{"n":#}})", 10'000)));
  await_figure(wire, "/commits/count", quiet_commits + 4);
  CHECK(overtaken_by("put") == 0);
  CHECK(figure(wire, "/queues/write_bytes") > 0);
}

/// Whether a row has arrived, and not only heartbeats.
bool has_row(const Wire& watcher) {
  std::string sent(65'536, ' ');
  recv(watcher.descriptor(), sent.data(), sent.size(), MSG_PEEK | MSG_DONTWAIT);
  return sent.find(R"("rows":[{)") != std::string::npos;
}

TEST_CASE_METHOD(Contended, "others are served between watches that search wide or huge rows") {
  const auto [watchers, fields, rows] =
      GENERATE(table<int, int, std::size_t>({{200, 1'400, 20}, {64, 20'000, 1}}));
  Mob mob{server, watchers};
  for (auto& watcher : mob.wires) {
    watcher.ok(
        fmt::format(R"({{"op":"watch","node":"wide","fields":["n",{}]}})", listed(R"("g#")", 999)));
  }
  const auto data = listed(R"("f#":1)", fields);
  // All wake at once. This process may be too slow to ask in time, and then it tries again.
  eventually("a ping is answered after the first watcher and before the last", [&] {
    wire.ok(put_of(
        fmt::format(R"({{"node":"wide","time":{}0#,"data":{{"n":#,{}}}}})", ++last_second, data),
        rows));
    auto first = watched(mob.wires.front(), 1);
    wire.ok("ping");
    const bool is_between = !std::ranges::all_of(mob.wires | std::views::drop(1), has_row);
    for (auto& watcher : mob.wires) {
      const auto had = std::exchange(first, {}).size();
      REQUIRE(had + watched(watcher, rows - had).size() == rows);
    }
    return is_between;
  });
}

TEST_CASE_METHOD(Contended, "others are served beside a bulk import") {
  Process import{shell.command(
      R"(exec riffle import - < <(seq -f '{"node":"bulk","time":%.0f,"n":1}' 1e9 2e9))")};
  await_figure(wire, "/commits/count", quiet_commits + 4);
  CHECK(overtaken_by("put") < 16);
  CHECK_FALSE(import.has_ended());
}

TEST_CASE_METHOD(Contended, "others are served beside the longest lines") {
  const auto data = listed(R"("f#":1.5)", 75);
  const auto line =
      put_of(fmt::format(R"({{"node":"bulk","time":#,"data":{{{}}}}})", data), scaled(10'000));
  Crowd sender{1, [&](int /*member*/, const auto& stop) {
                 for (Wire own{server.port()}; !stop.stop_requested();) own.ok(line);
               }};
  await_figure(wire, "/commits/count", quiet_commits + 1);
  CHECK(overtaken_by("put") < 3);
  sender.finish();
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
