#include "riffle/engine/latest_cache.hpp"

#include <catch2/catch_test_macros.hpp>

namespace riffle::engine {
namespace {

struct CacheRig {
  static Clock::time_point tick(int milliseconds) {
    return Clock::time_point{} + Duration{milliseconds};
  }

  static store::Newest newest_of(const std::string& node) {
    return {store::OwnedRow{bson::object("_id", node + ".0000000010"), {node}},
            {Instant{Duration{10'000}}, Instant{Duration{20'000}}}};
  }

  void read(const std::string& node, int began) {
    const auto ticket = cache.begin_fill(partition, node, tick(began));
    cache.fill(partition, *layout, node, ticket, newest_of(node), tick(began));
  }

  bool knows(const std::string& node, int now, int at = 15'000) {
    return cache.find(partition, node, Instant{Duration{at}}, tick(now)) != nullptr;
  }

  void apply(const store::Change& change) { cache.apply(partition, {&change, 1}); }

  void follow(int opened, int current_at) {
    partition.stream_span = {tick(opened), tick(current_at)};
  }

  std::shared_ptr<const store::Layout> layout = store::make_layout({});
  LatestCache::Partition partition;
  LatestCache cache{10'000};
};

TEST_CASE_METHOD(CacheRig, "an entry is trusted for a second, and until the next report is due") {
  read("a", 0);
  CHECK(knows("a", 999));
  CHECK_FALSE(knows("a", 999, 9'999));
  CHECK_FALSE(knows("a", 999, 20'000));
  CHECK_FALSE(partition.stream_wanted_at);
  CHECK_FALSE(knows("a", 1'000));
  CHECK(partition.stream_wanted_at == tick(1'000));
}

TEST_CASE_METHOD(CacheRig, "only a current stream that was open before the read extends trust") {
  read("early", 0);
  read("late", 100);
  follow(50, 5'000);
  CHECK(knows("late", 5'999));
  CHECK_FALSE(knows("late", 6'000));
  CHECK_FALSE(knows("early", 5'001));
  partition.stream_span.reset();
  CHECK_FALSE(knows("late", 5'001));
}

TEST_CASE_METHOD(CacheRig, "a read that raced a write fills nothing") {
  const auto raced = cache.begin_fill(partition, "a", tick(0));
  apply({.node = "a"});
  cache.begin_fill(partition, "a", tick(1));
  cache.fill(partition, *layout, "a", raced, newest_of("a"), tick(0));
  CHECK_FALSE(knows("a", 2));
}

TEST_CASE_METHOD(CacheRig, "a delete known only by its key reaches entries and reads under way") {
  follow(0, 5'000);
  read("a", 1);
  read("b", 1);
  const auto raced = cache.begin_fill(partition, "c", tick(1));
  apply({.kind = store::Change::Kind::erase, .key = "a.0000000010"});
  cache.fill(partition, *layout, "c", raced, newest_of("c"), tick(1));
  CHECK_FALSE(knows("a", 2));
  CHECK(knows("b", 5'000));
  CHECK_FALSE(knows("c", 5'000));
}

TEST_CASE_METHOD(CacheRig, "the cache keeps to its bytes, and keeps what is used") {
  read("used", 0);
  for (int i = 0; i < 200; ++i) {
    read(std::to_string(i), 0);
    REQUIRE(knows("used", 1));
    REQUIRE(cache.counts().bytes <= 10'000);
  }
  CHECK_FALSE(knows("0", 1));
  apply({store::Change::Kind::define});
  CHECK(cache.counts().bytes == 0);
}

}  // namespace
}  // namespace riffle::engine
