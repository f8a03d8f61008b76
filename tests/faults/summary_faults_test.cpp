// Summaries stay exact while two servers and another program write, whatever befalls their
// maintainer.

#include <array>
#include <functional>
#include <random>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "faults.hpp"
#include "support/proxy.hpp"
#include "support/spread.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

class SummaryTrial {
public:
  SummaryTrial(const Deployment& mongo, bool is_indexed)
      : database_(mongo),
        is_indexed_(is_indexed),
        lag_(short_lag(mongo)),
        servers_{Server{database_.uri(), with_short_lag(mongo)},
                 Server{database_.uri(), with_short_lag(mongo)}} {
    Wire wire{servers_[0].port()};
    const auto define = fmt::format(R"({{"op":"define","layout":"{}","summaries":true}})",
                                    is_indexed ? "index" : "key");
    if (mongo.is_sharded()) {
      chunks_.emplace(database_, wire, define);
      chunks_->split("n2", first_second + days * day_s / 2);
      move_chunk();
    } else {
      wire.ok(define);
    }
    List documents;
    for (int node = 0; node < nodes; ++node) {
      for (auto time = first_second; time < first_second + days * day_s; time += 3 * hour_s) {
        documents.push_back(document_of(fmt::format("n{}", node), time, readings(), is_indexed_));
      }
    }
    database_.insert("reports", documents);
    await_agreement();
  }

  void kill_maintainer() {
    const auto victim = maintainer();
    write_and_compare({victim, 1 - victim});
    servers_[victim].kill();
    run_until_maintained_by(1 - victim);
    servers_[victim].start();
    await_agreement();
  }

  void pause_maintainer_past_its_lease() {
    const auto victim = maintainer();
    write_and_compare({victim, 1 - victim});
    {
      const Frozen frozen{servers_[victim].process()};
      run_until_maintained_by(1 - victim);
      write_and_compare({1 - victim});
    }
    await_agreement();
  }

  void suffer(const std::function<void()>& fault) {
    write_as_another_program();
    fault();
    await_agreement();
  }

  /// The maintainer is ended without losing its place, and the other server is held back.
  void overrun_oplog() {
    const auto victim = maintainer();
    {
      const Frozen frozen{servers_[1 - victim].process()};
      servers_[victim].process().signal(SIGTERM);
      servers_[victim].process().wait();
      write_as_another_program();
      delete_where(database_, Object{{"nodeId", "n0"}});
      testing::overrun_oplog(database_);
    }
    await_output(servers_[1 - victim].process(), "built anew");
    servers_[victim].start();
    await_agreement();
  }

  void move_chunk() { chunks_->move("n3", first_second, ++moves_ % 2); }

  int answers_from_slots() const { return answers_from_slots_; }

private:
  static constexpr std::int64_t first_second = 1'700'006'400;
  static constexpr int nodes = 5;
  static constexpr int days = 12;

  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  std::string some_node() { return fmt::format("n{}", below(nodes)); }
  std::int64_t some_time() { return first_second + below(days * day_s); }
  Object readings() { return {{"n", below(500)}, {"t", static_cast<double>(below(999)) / 9}}; }

  static bool maintains(const Server& server) {
    boost::system::error_code absent;
    const auto stats = Wire{server.port()}.ok("stats");
    const auto* flag = stats.find_pointer("/summaries/reports/maintainer", absent);
    return flag != nullptr && *flag == true;
  }

  std::size_t maintainer() {
    eventually("one server maintains",
               [&] { return maintains(servers_[0]) != maintains(servers_[1]); });
    return maintains(servers_[0]) ? 0 : 1;
  }

  /// Through an election, a request may have to be sent again.
  static Json insist(Wire& wire, std::string_view op, const Object& request) {
    Json reply;
    eventually("a request is answered", [&] {
      reply = wire.ask(op, request);
      return reply.at("ok") == true || reply.at_pointer("/error/retry") == false;
    });
    INFO(serialize(reply));
    REQUIRE(reply.at("ok") == true);
    return reply;
  }

  void write_through(Wire& wire) {
    const auto on_the_grid = first_second + below(days * 8L) * 3 * hour_s;
    const auto put = [&](std::int64_t time, const Object& data, std::string_view on_conflict) {
      Object request{{"node", some_node()}, {"time", time}, {"data", data}};
      if (!is_indexed_) request["on_conflict"] = on_conflict;
      insist(wire, "put", request);
    };
    put(some_time(), readings(), "replace");
    put(on_the_grid, {{"t", below(9)}}, "merge");
    const auto from = some_time();
    if (below(3) == 0)
      insist(wire, "delete",
             {{"node", some_node()}, {"from", from}, {"to", from + below(9 * hour_s) + 1}});
  }

  void write_as_another_program() {
    database_.insert("reports", List{Json(document_of(fmt::format("late{}", ++newcomers_),
                                                      some_time(), readings(), is_indexed_))});
    update_where(database_, "reports", Object{{"n", below(500)}}, Object{{"$set", readings()}});
    delete_where(database_, Object{{"n", below(500)}});
    // A shard key can be changed only one document at a time, in a transaction.
    if (!is_indexed_ || chunks_) return;
    update_where(
        database_, "reports", Object{{"n", below(500)}},
        Object{{"$set", Object{{"nodeId", some_node()}, {"measureDate", date_of(some_time())}}}});
  }

  void compare(Wire& wire) {
    Object request{{"prefix", ""},
                   {"fields", List{"n", "t"}},
                   {"fns", figures_of_slots()},
                   {"every", "1d"},
                   {"to", first_second + (days + 1) * day_s}};
    const auto answer = insist(wire, "agg", request);
    request["fresh"] = true;
    const auto from_rows = insist(wire, "agg", request);
    REQUIRE_THAT(difference_between(answer.at("groups"), from_rows.at("groups")),
                 Catch::Matchers::Equals(""));
    if (answer.at("rows_read").as_int64() < from_rows.at("rows_read").as_int64())
      ++answers_from_slots_;
  }

  /// Others' writes count within the lag, and a server's own at once.
  void write_and_compare(std::initializer_list<std::size_t> living) {
    write_as_another_program();
    for (const auto server : living) {
      Wire wire{servers_[server].port()};
      await_others_writes(wire, lag_);
      compare(wire);
      write_through(wire);
      compare(wire);
    }
  }

  void run_until_maintained_by(std::size_t survivor) {
    eventually("the lease has passed on", [&] {
      write_and_compare({survivor});
      return maintains(servers_[survivor]);
    });
  }

  /// Both servers must come to answer from slots again.
  void await_agreement() {
    eventually("both servers use the summaries", [&] {
      const auto before = answers_from_slots_;
      write_and_compare({0, 1});
      return answers_from_slots_ == before + 4;
    });
  }

  std::mt19937 random_{Catch::getSeed()};
  Database database_;
  bool is_indexed_;
  Duration lag_;
  std::array<Server, 2> servers_;
  std::optional<Chunks> chunks_;
  std::size_t moves_ = 0;
  int newcomers_ = 0;
  int answers_from_slots_ = 0;
};

void try_summaries_on_a_replica_set(bool is_indexed) {
  ReplicaSet set{Words{"--oplogSize=1", "--syncdelay=1"}};
  SummaryTrial trial{set, is_indexed};
  trial.kill_maintainer();
  trial.pause_maintainer_past_its_lease();
  trial.suffer([&set] { fail_over(set); });
  trial.overrun_oplog();
  CHECK(trial.answers_from_slots() >= 20);
}

TEST_CASE("summaries stay exact through a kill, a pause, a failover and a lost history") {
  try_summaries_on_a_replica_set(true);
}

TEST_CASE("summaries of the layout key stay exact through the same", "[.long]") {
  try_summaries_on_a_replica_set(false);
}

TEST_CASE("summaries stay exact on a sharded cluster, also while chunks move", "[.long]") {
  SummaryTrial trial{Cluster::shared(), GENERATE(false, true)};
  trial.kill_maintainer();
  trial.suffer([&trial] { trial.move_chunk(); });
  trial.pause_maintainer_past_its_lease();
  trial.suffer([&trial] { trial.move_chunk(); });
  CHECK(trial.answers_from_slots() >= 20);
}

TEST_CASE("a maintainer that is held up inside a transaction cannot overwrite its successor") {
  const Database database{Mongod::shared()};
  database.insert("reports", List{Json(document_of("a", 5, {{"n", 1}}))});
  Proxy proxy{Mongod::shared().port()};
  std::atomic<bool> is_held = false;
  std::atomic<bool> may_go_on = false;
  proxy.on_next("commitTransaction", [&] {
    is_held = true;
    eventually("it may go on", [&] { return may_go_on.load(); });
    return Proxy::Fate::pass;
  });
  const Server first{proxy.uri(database.name()), with_short_lag()};
  Wire{first.port()}.ok(R"({"op":"define","summaries":true})");
  eventually("it is about to commit a summary", [&] { return is_held.load(); });

  update_where(database, "reports", Object{}, parse(R"({"$set":{"n":2}})"));
  const Server second{database.uri(), with_short_lag()};
  Wire wire{second.port()};
  await_summaries(wire);
  may_go_on = true;
  Wire wire_of_first{first.port()};
  await_summaries(wire_of_first);
  const auto answer = ask_while_current(wire, R"({"op":"agg","node":"a","fields":["n"]})");
  CHECK(answer.at_pointer("/groups/0/values/n/max") == 2);
  CHECK(answer.at("rows_read") == 0);
}

TEST_CASE("a build goes on where a server that was killed had come to") {
  const Database database{Mongod::shared()};
  constexpr int nodes = 1'500;
  List documents;
  for (int node = 0; node < nodes; ++node)
    documents.push_back(document_of(fmt::format("n{}", node), 5, {{"n", 1}}));
  database.insert("reports", documents);

  // A read is held up until its step's time is over, and the step after that never commits.
  Proxy proxy{Mongod::shared().port()};
  std::atomic<bool> is_cut_off = false;
  Server first{proxy.uri(database.name()), with_short_lag(), skipping_binary()};
  proxy.on_next("afterClusterTime", [&] {
    first.skip(Duration{1'100});
    proxy.on_next("commitTransaction", [&] {
      proxy.on_next("afterClusterTime", [&] {
        is_cut_off = true;
        return Proxy::Fate::go_silent;
      });
      return Proxy::Fate::pass;
    });
    return Proxy::Fate::pass;
  });
  Wire{first.port()}.ok(R"({"op":"define","summaries":true})");
  eventually("its first step is committed", [&] { return is_cut_off.load(); });
  const auto status = Wire{first.port()}.ok("stats").at_pointer("/summaries/reports");
  CHECK(status.at("state") == "building");
  CHECK(status.at("rows_built") == 1);
  first.kill();

  const auto companion = companion_in(database);
  update_where(database, companion, Object{{"node", "n0"}}, parse(R"({"$set":{"seen":true}})"));
  end_lease(database);
  const Server second{database.uri(), with_short_lag()};
  Wire wire{second.port()};
  await_summaries(wire);
  CHECK(ask_while_current(wire, "count") ==
        Json(Object{{"ok", true}, {"count", nodes}, {"rows_read", 0}}));
  CHECK(database.find(companion, Object{{"seen", true}}).size() == 1);
}

TEST_CASE("an aggregate that runs out of time without summaries names them") {
  const Database database;
  Proxy proxy{database.deployment().front().port()};
  const Server server{proxy.uri(database.name()), {}, skipping_binary()};
  Wire wire{server.port()};
  put_seconds(wire, "a", 1, 5);
  const auto error =
      server.time_out(R"({"op":"agg","node":"a","fields":["n"]})", proxy.silence_next("batchSize"));
  CHECK(error.at("code") == "timeout");
  CHECK_THAT(text_of(error.at("message")), Catch::Matchers::ContainsSubstring("summaries:true"));
}

}  // namespace
}  // namespace riffle::testing
