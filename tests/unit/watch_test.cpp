#include "riffle/engine/watch.hpp"

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

namespace riffle::engine {
namespace {

using namespace std::chrono_literals;

/// A history with a report at every tenth place. Its JSON is the number of its place.
struct WatchRig {
  static store::ResumeToken token(int place) { return {fmt::format("{:08X}", place)}; }

  store::ChangeBatch batch(int from, int to, bool has_more = false) const {
    store::ChangeBatch batch{collection, token(from), token(to)};
    for (int place = from / 10 * 10 + 10; place <= to; place += 10) {
      const store::OwnedRow row{bson::object("n", place), {place % 20 == 0 ? "even" : "odd"}};
      batch.changes.push_back({.report = std::make_shared<store::ReportEvent>(store::ReportEvent{
                                   row, true, token(place), std::to_string(place)})});
    }
    batch.has_more = has_more;
    return batch;
  }

  Watch& start(WatchQuery query) {
    query.collection = "c";
    query.deadline = now + 1s;
    return watch.emplace(std::move(query), now);
  }

  void read(const store::ChangeBatch& result) {
    log.add(result);
    watch->on_read(result, now);
  }

  Watch::Action step() {
    return watch->step(log, {now, has_room, is_drained, live ? &*live : nullptr});
  }

  store::CollectionPtr collection = std::make_shared<store::Collection>(
      store::Collection{{.listing = {"c"}}, std::nullopt, store::make_layout({})});
  ChangeLog log{mebibyte};
  std::optional<Watch> watch;
  Clock::time_point now = Clock::time_point{} + 1h;
  std::optional<store::ResumeToken> live;
  bool has_room = true;
  bool is_drained = true;
};

TEST_CASE_METHOD(WatchRig, "a new watch finds the present, and then follows the live stream") {
  start({.selection = {.nodes = {{"even"}}}});
  CHECK(step().needs_read);
  read(batch(25, 25));
  live = token(25);
  CHECK(step().rows == "");
  log.add(batch(25, 65));
  live = token(65);
  const auto next = step();
  CHECK(next.rows == "40,60");
  CHECK_FALSE(next.needs_read);
  CHECK(watch->position() == token(65));
}

TEST_CASE_METHOD(WatchRig, "at its deadline a new watch fails, and a resumed one sends a line") {
  start({});
  now += 1s;
  CHECK_THROWS_AS(step(), Error);
  start({.resume = token(5)});
  CHECK_FALSE(step().rows);
  now += 1s;
  CHECK(step().rows == "");
}

TEST_CASE_METHOD(WatchRig, "a watch rides out passing trouble, but only after its first line") {
  const Error down{Code::unavailable, "down"};
  start({.resume = token(5)});
  CHECK_THROWS_AS(watch->on_read_failure(down, now), Error);
  read(batch(5, 10, true));
  CHECK(step().needs_read);
  watch->on_read_failure(down, now);
  const auto paused = step();
  CHECK_FALSE(paused.needs_read);
  now = paused.wake_at;
  CHECK(step().needs_read);
  CHECK_THROWS_AS(watch->on_read_failure({Code::history_lost, "gone"}, now), Error);
}

TEST_CASE_METHOD(WatchRig, "a watch that has caught up pauses between reads, if nothing feeds it") {
  start({.resume = token(5)});
  live = token(1'000);
  read(batch(5, 15));
  const auto paused = step();
  CHECK_FALSE(paused.needs_read);
  CHECK(paused.wake_at == now + 250ms);
}

TEST_CASE_METHOD(WatchRig, "a quiet watch beats, unless its client has yet to read") {
  start({.resume = token(5)});
  read(batch(5, 6));
  live = token(6);
  now = step().wake_at;
  is_drained = false;
  const auto skipped = step();
  CHECK_FALSE(skipped.rows);
  is_drained = true;
  now = skipped.wake_at;
  CHECK(step().rows == "");
}

TEST_CASE_METHOD(WatchRig, "a watch whose client does not read holds its place and asks nothing") {
  log.add(batch(0, 30));
  start({.resume = token(5)});
  has_room = false;
  const auto held = step();
  CHECK_FALSE((held.rows || held.needs_read));
  has_room = true;
  CHECK(step().rows == "10,20,30");
}

TEST_CASE_METHOD(WatchRig, "a step does a bounded amount of work, even if it selects nothing") {
  log.add(batch(0, 50'000));
  start({.selection = {.nodes = {{"none"}}}, .resume = token(0)});
  CHECK(step().wake_at == now);
  CHECK(watch->position() < token(50'000));
}

TEST_CASE_METHOD(WatchRig,
                 "whatever others add to the log or push out, a watch has each row once") {
  std::mt19937 random{1};
  constexpr std::size_t capacity = 40'000;
  log = ChangeLog{capacity};
  start({.resume = token(3)});
  std::vector<std::string> lines;
  int own_reads = 0;
  constexpr int end = 20'000;
  while (watch->position() < token(end)) {
    const int place = std::stoi(watch->position()->data, nullptr, 16);
    for (auto others = random() % 8; others > 0; --others) {
      const int from = std::max(place - 150 + static_cast<int>(random() % 600), 0);
      log.add(batch(from, std::min(from + static_cast<int>(random() % 100), end)));
      REQUIRE(log.bytes() <= capacity);
    }
    const auto next = step();
    if (next.rows && !next.rows->empty()) lines.push_back(*next.rows);
    if (next.needs_read && watch->position() == token(place)) {
      ++own_reads;
      read(batch(place, std::min(place + 47, end), true));
    }
  }
  std::vector<int> expected;
  for (int place = 10; place <= end; place += 10) expected.push_back(place);
  CHECK(fmt::to_string(fmt::join(lines, ",")) == fmt::to_string(fmt::join(expected, ",")));
  CHECK(own_reads < end / 47 / 2);
  log.erase("c");
  CHECK(log.bytes() == 0);
}

}  // namespace
}  // namespace riffle::engine
