#include <ranges>
#include <thread>
#include <utility>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "riffle/base/limits.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

/// The defaults, except where `scaled` work would not reach them.
std::vector<std::string> memory_settings() {
  if (!is_sanitized) return {};
  return {"--max-input-bytes=16MiB", "--max-output-bytes=16MiB", "--max-cursor-bytes=4MiB"};
}

/// A server, and ways to make it hold on to memory. The clients stay connected to the end.
struct Burdened : Stack {
  Burdened() : Stack(memory_settings()) { put_seconds(wire, "small", 1, 100); }

  Mob& connect(int clients) { return mobs.emplace_back(server, clients); }

  /// Small rows before them lead a reader to ask MongoDB for many at once.
  void store_large_rows(int small_ones = 0) {
    if (small_ones > 0) put_seconds(wire, "large", 1, small_ones);
    const Object data{{"x", std::string(1'000'000, 'x')}};
    for (int second = small_ones + 1; second <= small_ones + 20; ++second) {
      wire.ok(R"({"op":"put","node":"large"})", {{"time", second}, {"data", data}});
    }
  }

  void leave_pages_unread() {
    connect(scaled(64)).push("{\"op\":\"scan\",\"node\":\"large\"}\n");
    await_figure(wire, "/refusals/output_bytes", 1);
  }

  /// Each would be some 30 MB.
  void leave_longest_replies_unread() {
    const auto latest =
        fmt::format(R"({{"op":"latest","nodes":[{}]}})", listed(R"("large")", scaled(30)));
    const auto aggregate = fmt::format(
        R"({{"op":"agg","node":"small","fields":[{}],"every":"1s","fill":"empty","from":0,"to":{}}})",
        listed(R"("f#")", 4), scaled(99'000));
    connect(24).push(latest + '\n');
    connect(12).push(aggregate + '\n');
    await_figure(wire, "/ops/latest/count", 24);
    await_figure(wire, "/ops/agg/count", 12);
  }

  void leave_errors_unread() {
    const auto line = fmt::format("{{\"id\":\"{}\"}}\n", std::string(7 * mebibyte, 'x'));
    for (const auto& client : connect(scaled(80)).wires) client.send(line);
    await_figure(wire, "/refusals/output_bytes", 1);
  }

  void pipeline_endlessly() {
    const auto data = fmt::format(R"({{"x":"{}"}})", std::string(2'000, 'x'));
    const Mob readers{server, scaled(20)};
    const Mob writers{server, scaled(200)};
    const Frozen frozen;
    writers.push(put_of(R"({"node":"a","time":#,"data":)" + data + "}", 20) + '\n', 1'000);
    readers.push(fmt::format("{{\"op\":\"ping\",\"id\":{:?}}}\n", data), 100'000);
  }

  void leave_lines_half_sent() {
    connect(scaled(3'000)).push(std::string(200'000, '['));
    await_figure(wire, "/refusals/input_bytes", 1);
  }

  void send_deep_and_dense_json() {
    CHECK(wire.code(std::string(8 * mebibyte, '[')) == "too_large");
    const auto zeros = listed("0", scaled(4'000'000));
    CHECK(wire.code(R"({"op":"put","node":"a","data":{"x":[)" + zeros + "]}}") == "too_large");
    const auto where = listed(R"("f#":{"in":[)" + listed("0", 1'000) + "]}", scaled(1'000));
    for (auto& client : connect(8).wires) client.ask(R"({"op":"watch","where":{)" + where + "}}");
    CHECK(figure(wire, "/watch/watchers") > 0);
    await_figure(wire, "/refusals/input_bytes", 1);
  }

  void open_wide_cursors(int count) {
    // The range is empty, to spare MongoDB.
    const auto line = fmt::format(R"({{"op":"open","from":1,"to":1,"nodes":[{}]}})",
                                  listed('"' + std::string(196, 'n') + "#\"", 1'000));
    for (int i = 0; i < scaled(count); ++i) wire.ok(line);
    CHECK(figure(wire, "/cursors/evicted") > 0);
  }

  void await_rest() {
    Json before;
    eventually("the server rests", [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
      auto stats = wire.ok("stats");
      stats.at("ops").as_object().erase("stats");
      return std::exchange(before, stats.at("ops")) == stats.at("ops") &&
             stats.at("queues").at("busy") == 0;
    });
  }

  void check_bounded_and_serving() {
    await_rest();
    put_seconds(wire, "small", 101, 200);
    CHECK(numbers_in(wire.ok(R"({"op":"page","node":"small"})")).size() == 200);
    check_peak_memory(server, 512);
  }

  std::deque<Mob> mobs;
};

TEST_CASE_METHOD(Burdened, "an idle server is under 30 MB") {
  wire.ok("page");
  check_peak_memory(server, 30);
}

TEST_CASE_METHOD(Burdened, "memory is bounded against pages that are never read") {
  store_large_rows(GENERATE(0, 5));
  leave_pages_unread();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against the longest replies") {
  store_large_rows();
  leave_longest_replies_unread();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against a few fields of large rows") {
  store_large_rows();
  connect(4).push(fmt::format("{{\"op\":\"latest\",\"fields\":[\"n\"],\"nodes\":[{}]}}\n",
                              listed(R"("large")", scaled(500))));
  await_figure(wire, "/ops/latest/count", 4);
  CHECK(figure(wire, "/ops/latest/errors") == 0);
  check_peak_memory(server, 128);
}

TEST_CASE_METHOD(Burdened, "memory is bounded against large rows in many watched collections") {
  const auto put =
      put_of(fmt::format(R"({{"node":"a","time":#,"data":{{"x":"{:999000}"}}}})", ""), 8);
  for (int number = 0; auto& watcher : connect(scaled(80)).wires) {
    const Object collection{{"coll", fmt::format("c{}", number++)}};
    wire.ok(R"({"op":"define"})", collection);
    watcher.ok(R"({"op":"watch","fields":["n"]})", collection);
    wire.ok(put, collection);
    for (std::size_t rows = 0; rows < 8;) rows += watcher.read().at("rows").as_array().size();
  }
  check_peak_memory(server, 512);
}

TEST_CASE_METHOD(Burdened, "memory is bounded against errors that are never read") {
  leave_errors_unread();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against endless pipelines") {
  pipeline_endlessly();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against thousands of half-sent lines") {
  leave_lines_half_sent();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against deep and dense JSON") {
  send_deep_and_dense_json();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against cursors of 1,000 nodes") {
  open_wide_cursors(600);
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against cached rows that wait for uncached ones") {
  wire.ok(R"({"op":"put","node":"a"})", {{"data", Object{{"x", std::string(15'000, 'x')}}}});
  const auto line = fmt::format("{{\"op\":\"latest\",\"nodes\":[1,{}]}}\n", listed("\"a\"", 999));
  const auto& mob = connect(scaled(40));
  wire.ok(R"({"op":"latest","node":"a"})");
  const Frozen frozen;
  mob.push(line);
  eventually("all have been read", [&] {
    return figure(wire, "/cache/hits") + figure(wire, "/cache/misses") >
           999 * std::ssize(mob.wires);
  });
  check_peak_memory(server, 512);
}

TEST_CASE_METHOD(Burdened, "memory is bounded against a line of 1 GiB", "[.long]") {
  const std::string piece(mebibyte, '[');
  for (int sent = 0; sent < 1024; ++sent) wire.send(piece);
  CHECK(wire.code("") == "too_large");
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Burdened, "memory is bounded against all of these at once", "[.long]") {
  store_large_rows();
  open_wide_cursors(3'000);
  send_deep_and_dense_json();
  leave_errors_unread();
  leave_pages_unread();
  leave_longest_replies_unread();
  leave_lines_half_sent();
  pipeline_endlessly();
  check_bounded_and_serving();
}

TEST_CASE_METHOD(Stack, "10,000 connections with 100,000 cursors are under 256 MB", "[.long]") {
  put_seconds(wire, "a", 1, 100);
  Mob mob{server, 9'999};
  const std::string open = R"({"op":"open","node":"a","limit":10})";
  for (int round = 0; round < 10; ++round) wire.ok(open);
  // In groups, so that the queue for workers does not overflow.
  for (auto group = mob.wires.begin(); group != mob.wires.end(); group += 99) {
    const std::ranges::subrange clients{group, group + 99};
    for (int round = 0; round < 10; ++round) {
      for (const auto& client : clients) client.send(open + '\n');
      for (auto& client : clients) client.read_line();
    }
  }
  CHECK(figure(wire, "/connections/open") == 10'000);
  CHECK(figure(wire, "/cursors/open") == 100'000);
  check_peak_memory(server, 256);
}

}  // namespace
}  // namespace riffle::testing
