#include <future>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::int64_t walked_seconds = 600;

/// Two riffle servers on one cluster, with node `a` in two chunks.
struct Migrating : ClusterStack {
  explicit Migrating(std::string_view definition) : chunks(database, wire, definition) {
    chunks.split("a", walked_seconds / 2);
    chunks.move("a", 0, 0);
    chunks.move("a", walked_seconds, 0);
    put_seconds(wire, "a", 1, walked_seconds);
  }

  /// Each page comes from the other server than the one before.
  Numbers walk() {
    Numbers all;
    Json page = Object{{"has_next", true}, {"last", nullptr}};
    for (bool is_other = false; page.at("has_next") == true; is_other = !is_other) {
      page = (is_other ? other : wire)
                 .ok(R"({"op":"page","node":"a","limit":70})", {{"after", page.at("last")}});
      std::ranges::copy(numbers_in(page), std::back_inserter(all));
    }
    return all;
  }

  /// Adds a report to the moving chunk by both servers, and walks over all that there are.
  void put_and_walk() {
    const Object report{{"node", "a"}, {"time", ++last}, {"data", Object{{"n", last}}}};
    REQUIRE(wire.ok(R"({"op":"put"})", report).at("status") == "stored");
    REQUIRE(other.ok(R"({"op":"put"})", report).at("status") == "unchanged");
    REQUIRE(walk() == count_up_to(last));
  }

  /// Holds the shard that receives a chunk at the step where it has copied the documents.
  void hold_recipient(const char* mode) const {
    const auto* step =
        cluster.is_at_least(5) ? "migrateThreadHangAtStep4" : "migrateThreadHangAtStep3";
    cluster.shards()[1].administer(Object{{"configureFailPoint", step}, {"mode", mode}});
  }

  Chunks chunks;
  Server second{database.uri()};
  Wire other{second.port()};
  std::int64_t last = walked_seconds;
};

TEST_CASE("walks and puts on two servers are exact while a chunk migrates", "[sharding]") {
  Migrating stack{GENERATE(every_layout.at(0), every_layout.at(2), every_layout.at(4))};
  auto& wire = stack.wire;
  wire.ok(R"({"op":"open","node":"a","limit":400})");

  std::future<void> migration;
  {
    stack.hold_recipient("alwaysOn");
    const boost::scope::scope_exit release{[&] { stack.hold_recipient("off"); }};
    migration = std::async(std::launch::async, [&] { stack.chunks.move("a", walked_seconds, 1); });
    eventually("both shards have the chunk's reports",
               [&] { return stack.documents_by_shard() == Numbers{600, 301}; });
    for (int round = 0; round < 3; ++round) stack.put_and_walk();
  }
  while (migration.wait_for(std::chrono::milliseconds{10}) != std::future_status::ready) {
    stack.put_and_walk();
  }
  migration.get();

  stack.put_and_walk();
  put_seconds(stack.other, "a", 1, stack.last);
  CHECK(numbers_in(wire.ok(R"({"op":"next","limit":2})")) == Numbers{401, 402});
  eventually("each report is on one shard",
             [&] { return stack.documents_by_shard() == Numbers{299, stack.last - 299}; });
}

}  // namespace
}  // namespace riffle::testing
