#include <algorithm>
#include <atomic>
#include <random>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "faults/crowd.hpp"
#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "faults/resender.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

constexpr std::int64_t seeded_seconds = 300;

/// One walk by a cursor over the nodes `a`, `b` and `c`. It throws away a reply now and then, as if
/// it had been lost, and opens another cursor from its bookmark when it must.
class Walker {
public:
  Walker(Resender& client, std::mt19937& random) : client_(client), random_(random) {}

  void walk_to_end() {
    for (auto page = open(); take(page);) page = next(page);
    if (seeded_ != 2 * seeded_seconds) throw std::runtime_error{"a walk missed rows"};
  }

private:
  /// Pages of 100 rows are read ahead.
  Json open() {
    const auto limit = random_() % 2 == 0 ? 37 : 100;
    return client_.ok(
        {{"op", "open"}, {"nodes", List{"a", "b", "c"}}, {"limit", limit}, {"after", bookmark_}});
  }

  Json next(const Json& page) {
    const Object request{{"op", "next"}, {"cursor", page.at("cursor")}, {"seq", page.at("seq")}};
    if (random_() % 4 == 0) client_.ask(request);
    auto reply = client_.ask(request);
    return reply.at("ok") == false && reply.at("error").at("code") == "cursor_gone" ? open()
                                                                                    : reply;
  }

  /// Returns whether there is more.
  bool take(const Json& page) {
    for (const auto& row : page.at("rows").as_array()) {
      auto place = text_of(row.at("time")) + text_of(row.at("node"));
      if (place <= place_) throw std::runtime_error{place + " came after " + place_};
      place_ = std::move(place);
      seeded_ += row.at("data").as_object().contains("n") ? 1 : 0;
    }
    bookmark_ = page.at("last");
    return page.at("has_next").as_bool();
  }

  Resender& client_;
  std::mt19937& random_;
  Json bookmark_;
  std::string place_;
  std::int64_t seeded_ = 0;
};

/// Three clients that walk again and again, and one that puts and deletes rows all along their way.
class Walkers {
public:
  explicit Walkers(const Server& server) : port_(server.port()) {
    Wire wire{port_};
    put_seconds(wire, "a", 1, seeded_seconds);
    put_seconds(wire, "c", 1, seeded_seconds);
    crowd_.emplace(4, [this](int member, const auto& stop) {
      Resender client{port_};
      std::mt19937 random(member);
      while (!stop.stop_requested()) member == 0 ? write(client, random) : walk(client, random);
    });
  }

  void await_walks() const {
    eventually("walks end", [this, goal = walks_ + 6] { return walks_ >= goal; });
  }

  void finish() { crowd_->finish(); }

private:
  static void write(Resender& client, std::mt19937& random) {
    const auto time = random() % seeded_seconds;
    client.ok(random() % 8 == 0
                  ? Object{{"op", "delete"}, {"node", "b"}, {"from", time}, {"to", time + 9}}
                  : Object{{"op", "put"}, {"node", "b"}, {"time", time}, {"data", Object{}}});
  }

  void walk(Resender& client, std::mt19937& random) {
    const boost::scope::scope_exit count{[this] { ++walks_; }};
    Walker{client, random}.walk_to_end();
  }

  int port_;
  std::atomic<int> walks_ = 0;
  std::optional<Crowd> crowd_;
};

TEST_CASE("walks are whole beside writers, through evictions, lost replies and restarts") {
  Stack stack{{"--max-cursors", "2"}};
  stack.wire.ok(GENERATE(from_range(every_layout)));
  Walkers walkers{stack.server};
  walkers.await_walks();
  eventually("a cursor is evicted", [&] { return figure(stack.wire, "/errors/cursor_gone") > 0; });
  crash(stack.server);
  walkers.await_walks();
  CHECK_NOTHROW(walkers.finish());
}

TEST_CASE_METHOD(Stack, "a report that arrives while a page is read does not come out of order") {
  const bool ascending = GENERATE(true, false);
  // Beside so many other nodes, this row is too large to hold until its turn, and is read twice.
  const Object large{{"n", 0}, {"x", std::string(900'000, 'x')}};
  wire.ok(R"({"op":"put","node":"0"})", {{"time", ascending ? 100 : 0}, {"data", large}});
  put_seconds(wire, "1", 1, 9);
  {
    const Held held{database, "reports", "find"};
    // This is the find that is let through. The next page begins with an aggregate.
    wire.ok(R"({"op":"get","key":"1.0000000001"})");
    wire.send(fmt::format("{{\"op\":\"page\",\"order\":\"{}\",\"nodes\":[{}]}}\n",
                          ascending ? "asc" : "desc", listed("#", 30)));
    held.await_one();
    Wire{server.port()}.ok(R"({"op":"put","node":"0","time":5,"data":{"n":5}})");
  }
  auto expected = count_up_to(9);
  if (!ascending) std::ranges::reverse(expected);
  expected.push_back(0);
  CHECK(numbers_in(wire.read()) == expected);
}

TEST_CASE_METHOD(OwnStack<ReplicaSet>, "walks and a watch are whole through a failover") {
  Walkers walkers{server};
  Wire watcher{server.port()};
  watcher.ok(R"({"op":"watch","node":"watched"})");
  std::int64_t last = 0;
  Crowd writer{1, [&](int /*member*/, const auto& stop) {
                 for (Resender client{server.port()}; !stop.stop_requested();) {
                   const Object data{{"n", ++last}};
                   client.ok({{"op", "put"}, {"node", "watched"}, {"time", last}, {"data", data}});
                 }
               }};
  walkers.await_walks();
  fail_over(mongo);
  walkers.await_walks();
  CHECK_NOTHROW(walkers.finish());
  writer.finish();

  CHECK(watched(watcher, last) == count_up_to(last));
}

TEST_CASE("a watch from before MongoDB's history is told so") {
  const Mongod mongod{Mongod::Kind::replica_set, {"--oplogSize=1", "--syncdelay=1"}};
  const Database database{mongod};
  const Server server{database.uri()};
  Wire wire{server.port()};
  wire.ok("define");
  const auto resume = Wire{server.port()}.ok("watch").at("resume");
  const Object ballast{{"text", std::string(200'000, 'x')}};
  std::string code;
  int second = 0;
  eventually("the history is cut", [&] {
    wire.ok(R"({"op":"put","node":"a"})", {{"time", ++second}, {"data", ballast}});
    code = Wire{server.port()}.code(R"({"op":"watch"})", {{"resume", resume}});
    return code != "ok";
  });
  CHECK(code == "history_lost");
}

}  // namespace
}  // namespace riffle::testing
