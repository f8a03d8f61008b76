#include "riffle/service/worker_shares.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace riffle::service {
namespace {

using enum Priority;

/// Starts as many as may, and returns how many that were.
std::size_t flood(WorkerShares& shares, Priority priority) {
  std::size_t count = 0;
  for (; shares.busy() < shares.workers() && shares.may_start(priority); ++count) {
    shares.start(priority);
  }
  return count;
}

TEST_CASE("each kind of job alone takes its share of the workers") {
  const auto [priority, most] = GENERATE(
      table<Priority, std::size_t>({{commit, 6}, {quick, 7}, {heavy, 6}, {long_running, 4}}));
  WorkerShares shares{8};
  CHECK(flood(shares, priority) == most);
}

TEST_CASE("commits and slow jobs leave a worker for quick ones, whichever come first") {
  WorkerShares shares{GENERATE(3U, 4U, 8U, 64U)};
  flood(shares, GENERATE(commit, heavy, long_running));
  for (const auto priority : {long_running, heavy, commit}) flood(shares, priority);
  CHECK(shares.running(commit) > 0);
  CHECK(shares.running(heavy) + shares.running(long_running) > 0);
  CHECK(flood(shares, quick) == 1);
}

TEST_CASE("reads leave a worker for commits") {
  WorkerShares shares{GENERATE(2U, 3U, 8U)};
  for (const auto priority : {long_running, heavy, quick}) flood(shares, priority);
  CHECK(flood(shares, commit) == 1);
}

TEST_CASE("one worker takes any kind of job") {
  CHECK(WorkerShares{1}.may_start(GENERATE(commit, quick, heavy, long_running)));
}

}  // namespace
}  // namespace riffle::service
