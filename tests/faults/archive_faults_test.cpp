// A collection with an archive stays the same as its twin, whatever befalls a move.

#include <atomic>
#include <deque>
#include <thread>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "faults.hpp"
#include "support/shell.hpp"
#include "support/spread.hpp"
#include "support/twins.hpp"

namespace riffle::testing {
namespace {

using namespace std::string_literals;

/// Twins in some layouts, of which the first is called `reports`.
struct ArchiveTrial : TwinServers {
  ArchiveTrial(const Deployment& mongo, std::span<const std::string> layouts,
               const std::string& delete_delay = "1ms", const Proxy* proxy = nullptr)
      : TwinServers(mongo, delete_delay, proxy) {
    for (const auto& layout : layouts) {
      const auto name = all.empty() ? "reports" : fmt::format("c{}", all.size());
      all.emplace_back(*this, name, layout, Catch::getSeed()).fill();
    }
  }

  void define_all(std::string_view archive) {
    for (auto& twins : all)
      REQUIRE(twins.define({{"archive", archive}, {"confirm", true}}).at("ok") == true);
  }

  void write_and_compare(std::size_t server, bool others_delete = true) {
    for (auto& twins : all) {
      twins.write_as_another_program(others_delete);
      twins.write_through(server);
      twins.compare(server);
    }
  }

  void await_archived() {
    for (auto& twins : all) eventually("all have moved", [&] { return twins.is_archived(); });
  }

  void await_put_back() {
    for (auto& twins : all) {
      eventually("all are back", [&] { return twins.archived().is_null(); });
      twins.compare_documents();
    }
  }

  /// Returns once a day of `reports` waits for its documents to be deleted.
  void await_seal() const {
    const auto companion =
        text_of(database.find("_riffle", Object{{"collection", "reports"}}).at(0).at("companion"));
    eventually("a day is sealed", [&] {
      return !database.find(companion, parse(R"({"sealed":{"$exists":true}})")).empty();
    });
  }

  bool maintains(std::size_t server) {
    boost::system::error_code absent;
    const auto stats = Wire{servers.at(server).port()}.ok("stats");
    const auto* flag = stats.find_pointer("/summaries/reports/maintainer", absent);
    return flag != nullptr && *flag == true;
  }

  std::size_t maintainer() {
    eventually("one server maintains", [&] { return maintains(0) != maintains(1); });
    return maintains(0) ? 0 : 1;
  }

  std::deque<Twins> all;
};

/// Holds up the next message to MongoDB that has the last of some texts, after the others have
/// come.
class Trap {
public:
  Trap(Proxy& proxy, std::vector<std::string> texts) : proxy_(proxy), texts_(std::move(texts)) {
    set(0);
  }
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;
  ~Trap() { release(); }

  void await() const {
    eventually("a message has " + texts_.front(), [this] { return state_->is_held.load(); });
  }
  /// MongoDB gets the message after all.
  void release() const { state_->may_go_on = true; }

private:
  struct State {
    std::atomic<bool> is_held = false;
    std::atomic<bool> may_go_on = false;
  };

  void set(std::size_t step) {
    proxy_.on_next(texts_[step], [this, step, state = state_] {
      if (step + 1 < texts_.size()) {
        set(step + 1);
        return Proxy::Fate::pass;
      }
      state->is_held = true;
      while (!state->may_go_on) std::this_thread::sleep_for(Duration{5});
      return Proxy::Fate::pass;
    });
  }

  Proxy& proxy_;
  std::vector<std::string> texts_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

// The steps of a move, as their commands have them in BSON. Only a transaction has its documents in
// the command itself.
const std::string stores_seal = "\x09sealed\0"s;
const std::string deletes_documents =
    "\x02"
    "delete\0\x08\0\0\0reports"s;
const std::string inserts_documents =
    "\x04"
    "documents";
const std::string commits = "commitTransaction";

void kill_at_each_step(std::span<const std::string> layouts) {
  const Mongod mongo;
  Proxy proxy{mongo.port()};
  ArchiveTrial trial{mongo, layouts, "1ms", &proxy};
  trial.servers[1].kill();
  for (auto& twins : trial.all) twins.define({{"summaries", true}});
  Wire first{trial.servers[0].port()};
  await_summaries(first);
  // The message is sent as the server dies. Before a commit, that leaves a transaction open.
  const auto kill_at = [&](std::vector<std::string> texts, std::string_view archive = {}) {
    const Trap trap{proxy, std::move(texts)};
    if (!archive.empty()) trial.define_all(archive);
    if (!trial.maintains(0)) end_lease(trial.database);
    trap.await();
    trial.servers[0].kill();
    trap.release();
    std::this_thread::sleep_for(Duration{100});
    mongo.administer(Object{{"killAllSessions", List{}}});
    // The dead server's lease keeps the move where it is meanwhile.
    trial.servers[0].start();
    trial.write_and_compare(0, archive != "never");
  };
  trial.define_all("3d");
  kill_at({stores_seal});
  kill_at({stores_seal, commits});
  kill_at({deletes_documents});
  kill_at({deletes_documents, commits});
  end_lease(trial.database);
  trial.await_archived();
  kill_at({inserts_documents}, "never");
  kill_at({inserts_documents, commits}, "never");
  end_lease(trial.database);
  trial.await_put_back();
}

TEST_CASE("an archive loses nothing if its maintainer is killed at each step of a move") {
  kill_at_each_step(std::span{layouts_with_archive}.first(1));
}

TEST_CASE("nor does one of any other layout", "[.long]") {
  kill_at_each_step(std::span{layouts_with_archive}.subspan(GENERATE(1, 2, 3, 4, 5), 1));
}

TEST_CASE("a maintainer that is paused in a move, past its lease, deletes nothing afterwards") {
  Proxy proxy{Mongod::shared().port()};
  ArchiveTrial trial{Mongod::shared(), std::span{layouts_with_archive}.subspan(3, 1), "1ms",
                     &proxy};
  const Trap trap{proxy, {deletes_documents}};
  trial.define_all("3d");
  const auto victim = trial.maintainer();
  trap.await();
  {
    const Frozen frozen{trial.servers.at(victim).process()};
    eventually("the lease has passed on", [&] { return trial.maintains(1 - victim); });
    trial.write_and_compare(1 - victim);
    trap.release();
    trial.write_and_compare(1 - victim);
  }
  trial.write_and_compare(victim);
  trial.await_archived();
  trial.write_and_compare(victim);
}

TEST_CASE("an archive loses nothing through a failover and a lost history", "[.long]") {
  ReplicaSet set{Words{"--oplogSize=1", "--syncdelay=1"}};
  ArchiveTrial trial{set, layouts_with_archive};
  trial.define_all("3d");
  trial.await_seal();
  trial.write_and_compare(0);
  std::this_thread::sleep_for(std::chrono::seconds{3});
  fail_over(set);
  trial.write_and_compare(1);
  trial.await_seal();

  for (auto& server : trial.servers) server.stop();
  for (int i = 0; i < 10; ++i) {
    for (auto& twins : trial.all) twins.write_as_another_program();
  }
  overrun_oplog(trial.database);
  for (auto& server : trial.servers) server.start();
  await_output(trial.servers.at(trial.maintainer()).process(), "built anew");
  trial.write_and_compare(0);
  trial.await_archived();
  trial.write_and_compare(1);

  trial.define_all("never");
  std::this_thread::sleep_for(std::chrono::seconds{3});
  fail_over(set);
  trial.write_and_compare(0, false);
  trial.await_put_back();
}

TEST_CASE("an archive loses nothing while chunks of documents and of packs migrate", "[.long]") {
  auto& cluster = Cluster::shared();
  const auto layout = GENERATE(as<std::string>{}, R"({"op":"define","layout":"key"})",
                               R"({"op":"define","layout":"index"})",
                               R"({"op":"define","layout":"oid","node_field":"nodeId"})");
  ArchiveTrial trial{cluster, {&layout, 1}};
  Wire wire{trial.servers[0].port()};
  const Chunks chunks{trial.database, wire, layout};
  chunks.split("big", Twins::first_second() + day_s + 5 * hour_s);
  trial.define_all("3d");
  const auto packs = trial.database.name() + '.' + companion_in(trial.database);
  cluster.administer(Object{{"split", packs}, {"middle", Object{{"_id", "a-b"}}}});
  std::size_t moves = 0;
  const auto migrate = [&] {
    ++moves;
    chunks.move("big", days_ago(0), moves % 2);
    cluster.administer(Object{{"moveChunk", packs},
                              {"find", Object{{"_id", "big"}}},
                              {"to", Cluster::shard_names.at(1 - moves % 2)},
                              {"_waitForDelete", true}});
  };
  const auto migrate_until = [&](std::string_view what, const std::function<bool()>& holds) {
    eventually(what, [&] {
      migrate();
      trial.all.front().compare(moves % 2);
      return holds();
    });
  };
  auto& twins = trial.all.front();
  for (int round = 0; round < 2; ++round) {
    trial.write_and_compare(round);
    migrate_until("all have moved", [&] { return twins.is_archived(); });
  }
  trial.define_all("never");
  trial.write_and_compare(0, false);
  migrate_until("all are back", [&] { return twins.archived().is_null(); });
  twins.compare_documents();
}

TEST_CASE("each dump that runs during a move restores to the twin", "[.long]") {
  ArchiveTrial trial{Mongod::shared(), layouts_with_archive, "5s"};
  const Shell shell{trial.plain_server};
  const auto& uri = trial.database.uri();
  int dumps = 0;
  const auto dump_until = [&](const std::function<bool(Twins&)>& has_ended) {
    eventually("all have moved", [&] {
      shell.ok(fmt::format("mongodump -j 1 --uri '{}' --archive={}; sleep 0.7", uri, dumps++));
      return std::ranges::all_of(trial.all, has_ended);
    });
  };
  trial.define_all("3d");
  dump_until([](Twins& twins) { return twins.is_archived(); });
  trial.define_all("never");
  dump_until([](Twins& twins) { return twins.archived().is_null(); });
  CHECK(dumps >= 6);

  for (int dump = 0; dump < dumps; ++dump) {
    CAPTURE(dump);
    for (auto& server : trial.servers) server.stop();
    trial.database.command(Object{{"dropDatabase", 1}});
    shell.ok(fmt::format("mongorestore --uri '{}' --archive={}", uri, dump));
    for (auto& server : trial.servers) server.start();
    for (auto& twins : trial.all) twins.compare(0);
    trial.define_all("never");
    trial.await_put_back();
  }
}

}  // namespace
}  // namespace riffle::testing
