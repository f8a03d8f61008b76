// What a request about many nodes costs MongoDB.

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "support/proxy.hpp"
#include "support/shell.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

const std::vector<std::string> one_of_each_layout{every_layout[0], every_layout[2],
                                                  every_layout[4]};

std::string node_name(int number) { return fmt::format("n{:05}", number); }

List node_names(int count) {
  List nodes;
  for (int number = 0; number < count; ++number) nodes.emplace_back(node_name(number));
  return nodes;
}

/// Each node reports every ten minutes from time 0, and `n` counts its reports.
void put_fleet(Wire& wire, int nodes, int reports_each) {
  std::string reports;
  for (int node = 0; node < nodes; ++node) {
    for (int n = 0; n < reports_each; ++n) {
      reports += fmt::format(R"({}{{"node":"{}","time":{},"data":{{"n":{}}}}})",
                             reports.empty() ? "" : ",", node_name(node), 600 * n, n);
    }
    if ((node + 1) % (6'000 / reports_each) > 0 && node + 1 < nodes) continue;
    const auto request = R"({"op":"put","reports":[)" + std::exchange(reports, {}) + "]}";
    REQUIRE(wire.ask(request).at("ok") == true);
  }
}

std::size_t size_of(const Json& list) { return list.as_array().size(); }

struct Fleet : Stack {
  /// Only a newer MongoDB can take many ranges in a command, and `mongos` passes them on one by
  /// one.
  void check_work(std::string_view what, Work most, const std::function<void()>& action) const {
    const auto done = database.work("reports", action);
    CAPTURE(what, done.commands, done.examined);
    CHECK(done.examined > 0);
    const auto& deployment = database.deployment();
    // Before 8.0, a seek in a clustered collection looks at two documents for one.
    CHECK(done.examined <= most.examined * (deployment.is_at_least(8) ? 1 : 2));
    if (deployment.is_at_least(8) && !deployment.is_sharded())
      CHECK(done.commands <= most.commands);
  }
};

TEST_CASE_METHOD(Fleet, "a thousand nodes are read in a few commands") {
  const auto definition = GENERATE(from_range(one_of_each_layout));
  CAPTURE(definition);
  define_reports(*this, definition);
  put_fleet(wire, 1'000, 12);
  const Object listed{{"nodes", node_names(1'000)}};

  check_work("latest", {40, 2'100}, [&] {
    CHECK(numbers_in(wire.ok(R"({"op":"latest"})", listed)) == Numbers(1'000, 11));
  });
  for (const int limit : {10, 1'000}) {
    check_work("page", {40, 3'100}, [&] {
      const auto request = fmt::format(R"({{"op":"page","limit":{}}})", limit);
      CHECK(numbers_in(wire.ok(request, listed)) == Numbers(limit, 0));
    });
  }
  check_work("agg", {40, 15'000}, [&] {
    CHECK(size_of(wire.ok(R"({"op":"agg","fields":["n"]})", listed).at("groups")) == 1'000);
  });
  check_work("combined agg", {40, 15'000}, [&] {
    const auto reply = wire.ok(R"({"op":"agg","fields":["n"],"combine":true})", listed);
    CHECK(reply.at("groups").at(0).at("rows") == 12'000);
  });
  // Each of the two neighbours is one small read. A counter's has four rows, to show any glitch.
  for (const auto& nodes : {listed, Object{{"prefix", "n"}}}) {
    for (const auto& [figure, examined] : {std::pair{"delta", 8'200}, {"increase", 15'200}}) {
      check_work(figure, {60, examined}, [&] {
        auto request = nodes;
        request["fns"] = List{Json(figure)};
        const auto reply =
            wire.ok(R"({"op":"agg","fields":["n"],"from":2700,"to":3900,"combine":true})", request);
        CHECK(reply.at_pointer("/groups/0/values/n").at(figure) == 2'000);
      });
    }
  }
  check_work("night tariff", {60, 14'200}, [&] {
    const auto reply = wire.ok(
        R"({"op":"agg","prefix":"n","fields":["n"],"fns":["increase"],"during":{"from":"22:00","to":"01:00"}})");
    CHECK(size_of(reply.at("groups")) == 1'000);
    CHECK(reply.at_pointer("/groups/999/values/n/increase") == 6);
  });
  check_work("dry delete", {40, 15'000}, [&] {
    const auto reply = wire.ok(R"({"op":"delete","from":0,"to":"now","dry_run":true})", listed);
    CHECK(reply.at("deleted") == 12'000);
  });
  check_work("scan", {120, 20'000}, [&] {
    auto line = wire.ok(R"({"op":"scan"})", listed);
    auto rows = size_of(line.at("rows"));
    while (line.as_object().contains("more")) rows += size_of((line = wire.read()).at("rows"));
    CHECK(rows == 12'000);
  });
  check_work("agg of a prefix", {40, 13'000}, [&] {
    const auto reply = wire.ok(R"({"op":"agg","prefix":"n","fields":["n"],"combine":true})");
    CHECK(reply.at("groups").at(0).at("rows") == 12'000);
  });
  check_work("latest of a prefix", {40, 2'200}, [&] {
    CHECK(numbers_in(wire.ok(R"({"op":"latest","prefix":"n","fresh":true})")) ==
          Numbers(1'000, 11));
  });
  check_work("merged latest", {40, 8'000}, [&] {
    const auto reply =
        wire.ok(R"({"op":"latest","merge":true,"lookback":"25m","fresh":true})", listed);
    CHECK(numbers_in(reply) == Numbers(1'000, 11));
  });
  check_work("delete", {40, 3'100}, [&] {
    CHECK(wire.ok(R"({"op":"delete","from":600,"to":1800})", listed).at("deleted") == 2'000);
  });
}

TEST_CASE_METHOD(Fleet,
                 "a search that has found thousands of small nodes misses none of the rest") {
  put_fleet(wire, 4'600, 7);
  const auto groups =
      wire.ok(R"({"op":"agg","prefix":"","fields":["n"],"fns":["delta"]})").at("groups");
  List nodes;
  for (const auto& group : groups.as_array()) nodes.push_back(group.at("node"));
  CHECK((nodes == node_names(4'600)));
}

TEST_CASE_METHOD(Fleet, "three thousand nodes are listed in a few commands") {
  const auto definition = GENERATE(from_range(one_of_each_layout));
  CAPTURE(definition);
  define_reports(*this, definition);
  put_fleet(wire, 3'000, 12);
  check_work("nodes", {300, 13'000}, [&] {
    CHECK(size_of(wire.ok(R"({"op":"nodes","limit":3000,"fresh":true})").at("nodes")) == 3'000);
  });
}

TEST_CASE_METHOD(Fleet,
                 "one minute of a fleet is read through small nodes, and sought in large ones") {
  if (is_sanitized || !database.deployment().is_at_least(8) || database.deployment().is_sharded()) {
    SKIP("it takes minutes here");
  }
  define_reports(*this, GENERATE(every_layout[0], every_layout[2]));
  const auto scan_of = [&](std::size_t nodes) {
    return [this, nodes] {
      std::size_t rows = 0;
      auto line = wire.ok(R"({"op":"scan","from":1800,"to":1860})");
      for (;; line = wire.read()) {
        const auto numbers = numbers_in(line);
        CHECK(numbers == Numbers(numbers.size(), 3));
        rows += numbers.size();
        if (!line.as_object().contains("more")) break;
      }
      CHECK(rows == nodes);
    };
  };
  put_fleet(wire, 100, 1'000);
  check_work("large nodes", {60, 1'200}, scan_of(100));
  put_fleet(wire, 30'000, 8);
  // To read 8 documents of a node takes a twentieth of the time that its two seeks would.
  check_work("small nodes after those", {400, 250'000}, scan_of(30'000));
  check_work("a define", {400, 350'000}, [&] {
    const auto refusal = wire.ask(R"({"op":"define","retain":"1d","retain_by":"time"})");
    CHECK(text_of(refusal.at("error").at("message")).find("339200") != std::string::npos);
  });
}

TEST_CASE("a latest that runs out of time keeps what it had read") {
  const Database database{Mongod::shared()};
  Proxy proxy{Mongod::shared().port()};
  const Server server{proxy.uri(database.name()), {}, skipping_binary()};
  Wire wire{server.port()};
  put_fleet(wire, 1'000, 1);
  const auto hits = [&] { return wire.ok("stats").at_pointer("/cache/hits").as_int64(); };
  // With a stream, entries last however long this test takes.
  List strangers;
  for (int i = 0; i < 100; ++i) strangers.emplace_back(i);
  const auto hits_of_strangers = [&] {
    const auto before = hits();
    wire.ok(R"({"op":"latest"})", {{"nodes", strangers}});
    return hits() - before;
  };
  const auto await_stream = [&] {
    eventually("any stream is current", [&] {
      const auto lag = wire.ok("stats").at_pointer("/cache/lag_ms");
      return lag.is_null() || lag.as_int64() < 500;
    });
  };
  eventually("entries outlast their second", [&] {
    hits_of_strangers();
    server.skip(std::chrono::milliseconds{1'100});
    await_stream();
    return hits_of_strangers() == 100;
  });
  const auto earlier_hits = hits();

  const Object listed{{"nodes", node_names(1'000)}};
  const auto request = serialize(Object{{"op", "latest"}, {"nodes", listed.at("nodes")}});
  CHECK(server.time_out(request, proxy.silence_next(node_name(999))).at("code") == "timeout");
  await_stream();
  CHECK(hits() == earlier_hits);
  CHECK(numbers_in(wire.ok(R"({"op":"latest"})", listed)).size() == 1'000);
  CHECK(hits() - earlier_hits >= 500);
}

TEST_CASE_METHOD(Defined<ShellStack>,
                 "a command looks at one collection, and a plot at few nodes") {
  put_fleet(wire, 500, 2);
  for (int i = 0; i < 20; ++i) wire.ok(R"({"op":"define"})", {{"coll", fmt::format("other{}", i)}});
  shell.write("in.csv", "node,time,n\na,2021-01-01,1\n");
  const auto looked_up = database.work("_riffle", [&] {
    shell.ok("riffle import in.csv && riffle latest --prefix a && riffle latest --limit 3");
  });
  CHECK(looked_up.commands > 0);
  CHECK(looked_up.commands < 10);
  CHECK(database.examined("reports",
                          [&] { CHECK(shell.run("riffle plot --field n").status == 2); }) < 150);
}

}  // namespace
}  // namespace riffle::testing
