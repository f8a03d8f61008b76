#include "riffle/engine/batcher.hpp"

#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>

namespace riffle::engine {
namespace {

struct BatcherRig {
  std::shared_ptr<Put> add(std::uint64_t sender, std::size_t reports = 1, Holder holder = 0) {
    auto put = std::make_shared<Put>(
        Put{.holder = holder, .sender = sender, .on_done = [this] { ++answered; }});
    for (std::size_t index = 0; index < reports; ++index) {
      put->items.push_back({index, {.time = Instant{Duration{++reports_added}}}});
    }
    batcher.add(put);
    return put;
  }

  /// Finishes the commit with its first `count` writes stored.
  void finish(Commit commit, std::size_t count = SIZE_MAX, const std::optional<Error>& error = {}) {
    for (auto& write : std::span{commit.writes}.first(std::min(count, commit.writes.size()))) {
      write.outcome = Receipt{};
    }
    batcher.finish(std::move(commit), error);
  }

  Commit take() { return batcher.take_commit().value(); }

  Batcher batcher{3};
  std::int64_t reports_added = 0;
  int answered = 0;
};

TEST_CASE_METHOD(BatcherRig, "a put does not wait for all that another holder has sent") {
  for (std::uint64_t sender = 0; sender < 50; ++sender) add(sender, 1'000, 1);
  finish(take());
  const auto first = add(100, 1, 2);
  const auto second = add(100, 1, 2);
  const auto commit = take();
  REQUIRE(commit.puts.size() >= 2);
  CHECK(commit.puts[0] == first);
  CHECK(commit.puts[1] == second);
}

TEST_CASE_METHOD(BatcherRig, "only a full commit starts in a pause, or beside a costly one") {
  batcher.set_costly_commits(true);
  batcher.pause_for(2);
  add(0);
  CHECK_FALSE(batcher.take_commit());
  batcher.resume();
  const auto first = take();
  for (std::uint64_t sender = 1; sender < 4'000; ++sender) add(sender);
  CHECK_FALSE(batcher.take_commit());
  batcher.pause_for(2);
  add(4'000);
  CHECK(take().puts.size() == 4'000);
}

TEST_CASE_METHOD(BatcherRig, "a pause ends once as many puts have come as it waits for") {
  batcher.set_costly_commits(true);
  add(0);
  batcher.pause_for(2);
  add(1);
  CHECK_FALSE(batcher.take_commit());
  add(2);
  auto commit = take();
  CHECK(commit.puts.size() == 3);
  batcher.finish(std::move(commit), Error{Code::unavailable, "down"});
  add(3);
  CHECK(take().puts.size() == 1);
}

TEST_CASE_METHOD(BatcherRig, "puts gather while two commits run, until they are worth a third") {
  add(1);
  const auto first = take();
  add(2);
  const auto second = take();
  for (std::size_t i = 1; i < Batcher::puts_worth_a_commit; ++i) add(3);
  CHECK_FALSE(batcher.take_commit());
  add(4);
  CHECK(take().puts.size() == Batcher::puts_worth_a_commit);
  for (std::size_t i = 0; i < Batcher::puts_worth_a_commit; ++i) add(5);
  CHECK_FALSE(batcher.take_commit());
}

TEST_CASE_METHOD(BatcherRig, "the puts of many senders are shared evenly among the commits") {
  for (std::uint64_t sender = 0; sender < 1'500; ++sender) add(sender);
  for (int commit = 0; commit < 3; ++commit) CHECK(take().puts.size() == 500);
}

TEST_CASE_METHOD(BatcherRig, "a sender's next put waits for its last, and others pass it") {
  add(1);
  auto first = take();
  const auto later = add(1);
  const auto other = add(2);
  CHECK(take().puts == std::vector{other});
  finish(std::move(first));
  CHECK(take().puts == std::vector{later});
}

TEST_CASE_METHOD(BatcherRig, "a failure is the put's own only if none of its reports was settled") {
  const auto partly = add(1, 3);
  const auto untouched = add(2, 2);
  finish(take(), 1, Error{Code::unavailable, "down"});
  CHECK(answered == 2);
  CHECK_FALSE(partly->error);
  CHECK(partly->receipts.size() == 1);
  CHECK(partly->failures.at(1).index == 2);
  CHECK(untouched->error.value().code() == Code::unavailable);
  CHECK(batcher.is_idle());
}

TEST_CASE_METHOD(BatcherRig, "what a commit leaves goes on by sender, and holds up no other") {
  const auto done = add(1);
  const auto slow = add(2, 2);
  add(3, 2);
  finish(take(), 2);
  CHECK(done->is_done);
  auto remainder = take();
  CHECK(remainder.is_remainder);
  CHECK(remainder.puts == std::vector{slow});
  CHECK(take().is_remainder);
  add(2);
  const auto other = add(4);
  CHECK(take().puts == std::vector{other});
  finish(std::move(remainder));
  CHECK(slow->receipts.size() == 2);
}

TEST_CASE_METHOD(BatcherRig, "a large commit is split by node, if their order does not matter") {
  const auto put = add(1, 900);
  for (auto& [index, report] : put->items) report.node = std::string(1, "aAbc"[index % 4]);
  auto commit = take();
  batcher.split(commit);
  CHECK(commit.second_half.empty());

  put->are_nodes_independent = true;
  batcher.split(commit);
  CHECK(commit.second_half.empty());  // It would have only the 225 of `b`.

  batcher.set_costly_commits(true);
  batcher.split(commit);
  CHECK(commit.second_half.size() == 225);
  for (auto* half : {&commit.writes, &commit.second_half}) {
    for (auto& write : *half) {
      CHECK((write.report->node == "b") == (half == &commit.second_half));
      write.outcome = Receipt{.key = write.report->node};
    }
  }
  batcher.finish(std::move(commit), std::nullopt);
  for (const auto& [index, report] : put->items) CHECK(put->receipts.at(index).key == report.node);
}

TEST_CASE_METHOD(BatcherRig, "independent nodes are split between halves of 300 or more") {
  const auto put = add(1, 600);
  put->are_nodes_independent = true;
  for (auto& [index, report] : put->items) report.node = std::to_string(index % 10);
  auto commit = take();
  batcher.split(commit);
  CHECK(commit.writes.size() == 300);
  CHECK(commit.second_half.size() == 300);
}

TEST_CASE_METHOD(BatcherRig, "a put that nobody waits for is not committed") {
  add(1)->on_done = nullptr;
  CHECK_FALSE(batcher.take_commit());
  add(1)->on_done = nullptr;
  batcher.drop_abandoned();
  CHECK(batcher.is_idle());
}

TEST_CASE_METHOD(BatcherRig,
                 "however commits end, each sender's reports are stored once, in order") {
  std::mt19937 random{1};
  std::vector<Commit> running;
  std::map<std::uint64_t, Instant> last_stored;
  std::int64_t stored = 0;
  constexpr int puts = 3'000;
  for (int added = 0; added < puts || !batcher.is_idle();) {
    for (auto burst = random() % 40; burst > 0 && added < puts; --burst, ++added) {
      add(random() % 8, 1 + random() % 200);
    }
    while (auto commit = batcher.take_commit()) running.push_back(std::move(*commit));
    if (running.empty()) continue;
    std::swap(running[random() % running.size()], running.back());
    auto& commit = running.back();
    auto time_left = random() % 4'000;
    auto write = commit.writes.begin();
    for (const auto& put : commit.puts) {
      for (const auto end = write + std::ssize(put->items); write != end; ++write) {
        if (write->outcome || time_left == 0) continue;
        if (write->report->time <= last_stored[put->sender]) FAIL("a report is out of order");
        last_stored[put->sender] = write->report->time;
        write->outcome = Receipt{};
        ++stored;
        --time_left;
      }
    }
    batcher.finish(std::move(commit), std::nullopt);
    running.pop_back();
  }
  CHECK(stored == reports_added);
  CHECK(answered == puts);
}

}  // namespace
}  // namespace riffle::engine
