#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "riffle/runtime/worker_pool.hpp"

namespace riffle::runtime {
namespace {

using enum Priority;

/// Starts as many as may, and returns how many that were.
std::size_t flood(WorkerQuotas& quotas, Priority priority) {
  std::size_t count = 0;
  for (; quotas.busy() < quotas.workers() && quotas.may_start(priority); ++count) {
    quotas.start(priority);
  }
  return count;
}

TEST_CASE("each kind of job alone takes its quota of the workers") {
  const auto [priority, most] = GENERATE(
      table<Priority, std::size_t>({{commit, 6}, {quick, 7}, {slow, 6}, {long_running, 4}}));
  WorkerQuotas quotas{8};
  CHECK(flood(quotas, priority) == most);
}

TEST_CASE("commits and slow jobs leave a worker for quick ones, whichever come first") {
  WorkerQuotas quotas{GENERATE(3U, 4U, 8U, 64U)};
  flood(quotas, GENERATE(commit, slow, long_running));
  for (const auto priority : {long_running, slow, commit}) flood(quotas, priority);
  CHECK(quotas.running(commit) > 0);
  CHECK(quotas.running(slow) + quotas.running(long_running) > 0);
  CHECK(flood(quotas, quick) == 1);
}

TEST_CASE("reads leave a worker for commits") {
  WorkerQuotas quotas{GENERATE(2U, 3U, 8U)};
  for (const auto priority : {long_running, slow, quick}) flood(quotas, priority);
  CHECK(flood(quotas, commit) == 1);
}

TEST_CASE("one worker takes any kind of job") {
  CHECK(WorkerQuotas{1}.may_start(GENERATE(commit, quick, slow, long_running)));
}

}  // namespace
}  // namespace riffle::runtime
