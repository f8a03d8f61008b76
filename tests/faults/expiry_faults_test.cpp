// No acknowledged report is missing from a final summary or counted twice, wherever expiry is cut
// off.

#include <algorithm>
#include <atomic>
#include <map>
#include <ranges>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "faults.hpp"
#include "support/proxy.hpp"
#include "support/spread.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

using namespace std::string_literals;

/// How a command with this verb and collection begins, in BSON.
std::string command_on(std::string_view verb, std::string_view collection) {
  return fmt::format("\x02{}{}{}{}{}{}", verb, '\0', static_cast<char>(collection.size() + 1),
                     "\0\0\0"s, collection, '\0');
}

/// Puts reports into days that are about to expire, each under a node of its own.
class Racer {
public:
  Racer(const Server& server, std::string prefix)
      : thread_(
            [this, port = server.port(), prefix = std::move(prefix)](const std::stop_token& stop) {
              Wire wire{port};
              for (int n = 0; !stop.stop_requested(); ++n) {
                const auto node = prefix + std::to_string(n);
                codes_[node] = wire.code(R"({"op":"put","data":{"n":1}})",
                                         {{"node", node}, {"time", time_ + n % 3 * day_s}});
                std::this_thread::sleep_for(Duration{codes_[node] == "ok" ? 2 : 50});
              }
            }) {}

  /// The code of each node's reply.
  std::map<std::string, std::string> finish() {
    thread_ = {};
    return codes_;
  }

private:
  std::int64_t time_ = days_ago(6) + 5;
  std::map<std::string, std::string> codes_;
  std::jthread thread_;
};

class ExpiryTrial {
public:
  explicit ExpiryTrial(const Deployment& mongo) : database_(mongo) {
    Wire wire{maintainer_.port()};
    constexpr std::string_view define =
        R"({"op":"define","retain":"30d","retain_by":"time","summaries":{"retain":"1y"}})";
    if (mongo.is_sharded()) {
      const Chunks chunks{database_, wire, define};
      for (const std::size_t shard : {0, 1}) {
        const auto* node = shard == 0 ? "old" : "r";
        chunks.split(node, days_ago(5));
        chunks.move(node, days_ago(5), shard);
      }
    } else {
      wire.ok(define);
    }
    List documents;
    for (std::int64_t n = 0; n < old_reports; ++n)
      documents.push_back(document_of("old", days_ago(6) + n * 10, {{"n", n}}));
    database_.insert("reports", documents);
    eventually("the first horizon is final", [&] {
      return database_.find("_riffle").at(0).as_object().contains("expired_before");
    });
    await_summaries(wire);
    writer_.emplace(writers_network_.uri(database_.name()), with_short_lag(mongo));
  }

  /// Another day has passed, as far as the maintainer can tell.
  void shorten_retention() const {
    update_where(database_, "_riffle", Object{}, parse(R"({"$set":{"retain":"3d"}})"));
  }

  /// Has the maintainer killed as it sends the last of these, in this order, and starts another.
  void kill_at(
      const std::vector<std::string>& messages, const std::function<void()>& cause = [] {}) {
    set_trap(messages);
    if (maintainer_is_dead_) restart();
    cause();
    eventually("the maintainer is killed", [&] { return is_trapped_.load(); });
    maintainer_.kill();
    maintainer_is_dead_ = true;
  }

  /// As if its lease had run out. The other server is held back, so that it does not take it.
  void restart() {
    const Frozen frozen{writer_->process()};
    const auto lease = database_.find(lease_collection).at(0);
    database_.deployment().administer(Object{{"killSessions", List{lease.at("session")}}});
    end_lease(database_);
    maintainer_.start();
    eventually("it has the lease",
               [&] { return database_.find(lease_collection, Object{{"owner", ""}}).empty(); });
  }

  /// Holds a put that was let in until its day is final.
  void hold_next_put() {
    writers_network_.on_next(command_on("insert", "reports"), [this] {
      is_put_held_ = true;
      eventually("the days are final", [&] {
        return !database_.find("_riffle", Object{{"expired_before", date_of(days_ago(3))}}).empty();
      });
      return Proxy::Fate::pass;
    });
    eventually("a put is held", [&] { return is_put_held_.load(); });
  }

  void check_final_summaries(const std::map<std::string, std::string>& codes) {
    eventually("the last report is deleted",
               [&] { return database_.find("reports", Object{{"nodeId", "old"}}).empty(); });
    const auto reply =
        Wire{writer_->port()}.ok(R"({"op":"agg","fields":["n"],"fns":["sum"]})", {{"prefix", ""}});
    CHECK(reply.at("rows_read") == 0);
    std::map<std::string, std::int64_t> rows;
    for (const auto& group : reply.at("groups").as_array())
      rows[text_of(group.at("node"))] = group.at("rows").as_int64();
    CHECK(rows["old"] == old_reports);
    CHECK(reply.at_pointer("/groups/0/values/n/sum") == old_reports * (old_reports - 1) / 2);

    std::map<std::string, int> outcomes;
    for (const auto& [node, code] : codes) {
      INFO(node << ' ' << code);
      ++outcomes[code];
      REQUIRE(rows[node] >= (code == "ok" ? 1 : 0));
      REQUIRE(rows[node] <= (code == "bad_request" ? 0 : 1));
    }
    CHECK(outcomes["ok"] > 0);
    CHECK(outcomes["bad_request"] > 0);
    CHECK(outcomes["timeout"] > 0);
  }

  std::string companion() const { return companion_in(database_); }
  const Server& writer() const { return *writer_; }

private:
  /// More than one command deletes.
  static constexpr std::int64_t old_reports = 25'000;

  void set_trap(std::vector<std::string> messages) {
    is_trapped_ = false;
    const auto first = messages.front();
    messages.erase(messages.begin());
    network_.on_next(first, [this, messages] {
      if (!messages.empty()) {
        set_trap(messages);
        return Proxy::Fate::pass;
      }
      is_trapped_ = true;
      return Proxy::Fate::go_silent;
    });
  }

  Database database_;
  std::atomic<bool> is_trapped_ = false;
  std::atomic<bool> is_put_held_ = false;
  Proxy network_{database_.deployment().front().port()};
  Proxy writers_network_{database_.deployment().front().port()};
  Server maintainer_{network_.uri(database_.name()), with_short_lag(database_.deployment())};
  bool maintainer_is_dead_ = false;
  std::optional<Server> writer_;
};

void try_expiry(const Deployment& mongo) {
  ExpiryTrial trial{mongo};
  Racer slow{trial.writer(), "r-slow-"};
  const auto definition_changes = command_on("update", "_riffle");
  const auto reports_go = command_on("delete", "reports");
  const auto commit = "commitTransaction"s;

  trial.kill_at({definition_changes}, [&] { trial.shorten_retention(); });
  trial.hold_next_put();
  Racer quick{trial.writer(), "r-quick-"};
  // Just after the horizon has moved; as the late reports are summarised; as the days turn final.
  trial.kill_at({definition_changes, "getMore"});
  trial.kill_at({"afterClusterTime", commit});
  trial.kill_at({definition_changes, commit});
  // Before the first delete, between two, and after the last.
  trial.kill_at({reports_go});
  trial.kill_at({reports_go, reports_go});
  trial.kill_at({command_on("delete", trial.companion())});
  trial.restart();

  auto codes = slow.finish();
  codes.merge(quick.finish());
  trial.check_final_summaries(codes);
}

TEST_CASE("expiry that is killed at each step, with puts racing it, loses no acknowledged report") {
  try_expiry(Mongod::shared());
}

TEST_CASE("a horizon that returns to where it was waits for puts again") {
  const Database database;
  const Server maintainer{database.uri(), with_short_lag()};
  Wire wire{maintainer.port()};
  constexpr std::string_view shorten =
      R"({"op":"define","retain":"3d","retain_by":"time","summaries":{"retain":"1y"},"confirm":true})";
  const auto await_expiry = [&] {
    eventually("the days have expired", [&] {
      return database.find("_riffle").at(0).as_object().contains("expired_before");
    });
  };
  wire.ok(shorten);
  await_expiry();
  wire.ok(R"({"op":"define","retain":"forever"})");
  await_summaries(wire);
  const Server writer{database.uri(), with_short_lag()};
  Racer racer{writer, "r"};
  eventually("puts are stored", [&] { return !database.find("reports").empty(); });
  wire.ok(shorten);
  await_expiry();
  eventually("the reports are deleted", [&] { return database.find("reports").empty(); });
  const auto codes = racer.finish();
  const auto rows = wire.ok(R"({"op":"agg","prefix":"","fields":[],"combine":true})")
                        .at_pointer("/groups/0/rows");
  CHECK(rows.as_int64() >= std::ranges::count(codes | std::views::values, "ok"));
}

TEST_CASE("a purge that is held up deletes nothing once retention has been turned off") {
  const Database database{Mongod::shared()};
  Proxy proxy{Mongod::shared().port()};
  const Server server{proxy.uri(database.name()), with_short_lag()};
  Wire wire{server.port()};
  put_seconds(wire, "a", 1, 3);
  std::atomic<bool> is_held = false;
  std::atomic<bool> may_go_on = false;
  // The first read of the reports after the horizon has moved is the purge's.
  proxy.on_next("expired_before", [&] {
    proxy.on_next(command_on("find", "reports"), [&] {
      is_held = true;
      eventually("it may go on", [&] { return may_go_on.load(); });
      return Proxy::Fate::pass;
    });
    return Proxy::Fate::pass;
  });
  update_where(database, "_riffle", Object{},
               parse(R"({"$set":{"retain":"3d","retain_by":"time","companion":"_riffle.held"}})"));
  database.insert("_riffle.held", parse(R"([{"_id":"state","beat":0}])"));
  wire.ok("collections");
  eventually("the purge is held", [&] { return is_held.load(); });

  update_where(
      database, "_riffle", Object{},
      parse(
          R"({"$set":{"retain":"forever"},"$unset":{"horizon":1,"expired_before":1,"final_from":1}})"));
  const auto version = [&] { return database.find("_riffle.held").at(0).at("beat"); };
  const auto held_at = version();
  may_go_on = true;
  eventually("the maintainer has gone on", [&] { return version() != held_at; });
  CHECK(database.find("reports").size() == 3);
}

TEST_CASE("expiry loses none on a sharded cluster either", "[.long]") {
  try_expiry(Cluster::shared());
}

}  // namespace
}  // namespace riffle::testing
