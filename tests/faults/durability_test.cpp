#include <array>
#include <atomic>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "faults/crowd.hpp"
#include "faults/faults.hpp"
#include "faults/gauges.hpp"
#include "faults/resender.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

using Layouts = std::vector<std::string>;

/// In these, not even a resend that overtakes its original is stored again.
const Layouts with_unique_ids{"key", "index", "oid"};

/// Devices that each count up from 1, singly or in batches, into a collection of each layout. A
/// report is sent until it is acknowledged, and never after.
class Writers {
public:
  Writers(const Database& database, const Server& server, Layouts layouts = with_unique_ids)
      : database_(database), layouts_(std::move(layouts)) {
    Resender client{server.port()};
    for (const auto& layout : layouts_) {
      Object define{{"op", "define"}, {"coll", layout}, {"layout", layout}};
      if (layout == "oid") define["node_field"] = "nodeId";
      client.ok(define);
    }
    crowd_.emplace(devices, [this, port = server.port()](int device, const auto& stop) {
      Resender sender{port};
      while (!stop.stop_requested()) put_next(sender, device);
      resends_ += sender.resends();
    });
  }

  /// Each fault meets every device at work.
  void endure(int times, const std::function<void()>& fault) {
    for (int i = 0; i < times; ++i) {
      await_progress();
      fault();
    }
    faults_ += times;
  }

  void check_each_is_stored_once() {
    await_progress();
    crowd_->finish();
    std::int64_t total = 0;
    for (int device = 0; device < devices; ++device) {
      const std::int64_t last = acknowledged_.at(device);
      CHECK(stored_by(device) ==
            Object{{"_id", 0}, {"first", 1}, {"last", last}, {"distinct", last}, {"all", last}});
      total += last;
    }
    report(fmt::format("{} faults, {} reports acknowledged, {} resends", faults_, total,
                       resends_.load()));
  }

private:
  static constexpr int devices = 6;

  const std::string& collection_of(int device) const { return layouts_[device % layouts_.size()]; }

  void put_next(Resender& sender, int device) {
    const auto count = device < devices / 2 ? 1 : 50;
    auto& last = acknowledged_.at(device);
    List reports;
    for (auto n = last + 1; n <= last + count; ++n) {
      reports.push_back(Object{{"node", device}, {"time", n}, {"data", Object{{"n", n}}}});
    }
    sender.ok({{"op", "put"}, {"coll", collection_of(device)}, {"reports", reports}});
    last += count;
  }

  void await_progress() const {
    for (const auto& last : acknowledged_) {
      eventually("puts are acknowledged", [&last, goal = last + 10] { return last >= goal; });
    }
  }

  /// Read without riffle.
  Json stored_by(int device) const {
    const auto pipeline = R"([{"$match":{"nodeId":")" + std::to_string(device) + R"("}},
      {"$group":{"_id":"$n","copies":{"$sum":1}}},
      {"$group":{"_id":0,"first":{"$min":"$_id"},"last":{"$max":"$_id"},
                 "distinct":{"$sum":1},"all":{"$sum":"$copies"}}}])";
    const Object command{
        {"aggregate", collection_of(device)}, {"pipeline", parse(pipeline)}, {"cursor", Object{}}};
    return database_.command(command).at_pointer("/cursor/firstBatch/0");
  }

  const Database& database_;
  Layouts layouts_;
  std::array<std::atomic<std::int64_t>, devices> acknowledged_{};
  std::atomic<int> resends_ = 0;
  int faults_ = 0;
  std::optional<Crowd> crowd_;
};

void endure_kills(int of_riffle, int of_mongod, int of_primary) {
  {
    OwnStack<Mongod> stack;
    Writers writers{stack.database, stack.server};
    writers.endure(of_riffle, [&] { crash(stack.server); });
    writers.endure(of_mongod, [&] { crash(stack.mongo); });
    writers.check_each_is_stored_once();
  }
  OwnStack<ReplicaSet> stack;
  Writers writers{stack.database, stack.server};
  writers.endure(of_primary, [&] { fail_over(stack.mongo); });
  writers.check_each_is_stored_once();
}

TEST_CASE("puts are stored once through kills of riffle, mongod and a primary") {
  endure_kills(3, 1, 1);
}

TEST_CASE("puts are stored once through 24 kills", "[.long]") { endure_kills(16, 4, 4); }

TEST_CASE_METHOD(Stack, "puts are stored once through write-concern errors and cut connections") {
  Writers writers{database, server, GENERATE(with_unique_ids, Layouts{"timeseries"})};
  for (const auto* outcome : {R"({"writeConcernError":{"code":64,"errmsg":"timed out"}})",
                              R"({"writeConcernError":{"code":91,"errmsg":"shutting down"}})",
                              R"({"errorCode":10107})", R"({"closeConnection":true})"}) {
    auto data = parse(outcome).as_object();
    data["failCommands"] = List{"insert"};
    writers.endure(1, [&] { set_fail_point(database.deployment(), Object{{"times", 6}}, data); });
  }
  writers.check_each_is_stored_once();
  CHECK(figure(wire, "/errors/timeout") > 0);
}

TEST_CASE("a time series stores a report once, however often it is resent while secondaries lag") {
  OwnStack<ReplicaSet> stack;
  Wire wire{stack.server.port()};
  wire.ok(R"({"op":"define","layout":"timeseries"})");
  constexpr auto put = R"({"op":"put","node":"a","time":1,"data":{}})";
  wire.ok(put, {{"time", 0}});
  const auto& primary = stack.mongo.primary();
  const auto set_lag = [&](const char* mode) {
    for (const auto& member : stack.mongo.members()) {
      if (&member == &primary) continue;
      member.administer(Object{{"configureFailPoint", "stopReplProducer"}, {"mode", mode}});
    }
  };
  const auto copies = [&] { return stack.database.find("reports").size() - 1; };

  set_lag("alwaysOn");
  const auto is_unacknowledged = [&] {
    return wire.ask(put, {{"timeout", "500ms"}}).at("ok") == false;
  };
  eventually("the primary has it", [&] { return is_unacknowledged() && copies() > 0; });
  for (int resend = 0; resend < 2; ++resend) CHECK(is_unacknowledged());
  // A report that was durable before the lag does not wait for it.
  CHECK(wire.ok(put, {{"time", 0}}).at("status") == "unchanged");
  set_lag("off");
  CHECK(wire.ok(put).at("status") == "unchanged");
  CHECK(copies() == 1);
}

TEST_CASE_METHOD(Stack, "resends are still committed together while MongoDB is slow") {
  constexpr int devices = 100;
  wire.ok(put_of(R"({"node":#,"time":1,"data":{}})", devices));
  const auto inserts = [this] {
    const auto status = database.deployment().administer(Object{{"serverStatus", 1}});
    return status.at_pointer("/metrics/commands/insert/total").as_int64();
  };
  const auto before = inserts();
  Mob mob{server, devices};
  const Held held{database, "reports", "insert", Duration{400}};
  for (int device = 0; const auto& sender : mob.wires) {
    sender.send(fmt::format(R"({{"op":"put","node":{},"time":1,"data":{{}}}})", device++) + '\n');
  }
  for (auto& sender : mob.wires) CHECK(sender.read().at("status") == "unchanged");
  CHECK(inserts() - before < devices / 4);
}

TEST_CASE_METHOD(Stack, "puts that outlast their commit's time still take effect once, in order") {
  constexpr int merges = 300;
  wire.ok(fmt::format(R"({{"op":"put","node":"a","time":1,"data":{{{}}}}})",
                      listed(R"("f#":1)", scaled(10'000))));
  const auto merge = [](const std::string& reports) {
    return R"({"op":"put","on_conflict":"merge","timeout":"1m","reports":[)" + reports + "]}\n";
  };
  wire.send(merge(listed(R"({"node":"a","time":1,"data":{"n":#,"g#":1}})", merges)) +
            merge(R"({"node":"a","time":1,"data":{"g0":2}},{"node":"b","time":1,"data":{}})"));
  CHECK(wire.read().at("updated") == merges);
  CHECK(wire.read() == parse(R"({"ok":true,"stored":1,"unchanged":0,"updated":1,"failed":[]})"));
  const auto data = wire.ok(R"({"op":"latest","node":"a"})").at("row").at("data").as_object();
  CHECK(std::ssize(data) == scaled(10'000) + merges + 1);
  CHECK(data.at("n") == merges - 1);
  CHECK(data.at("g0") == 2);
}

}  // namespace
}  // namespace riffle::testing
