#include "riffle/runtime/job_queue.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace riffle::runtime {
namespace {

struct QueueRig {
  struct IdleJob final : Job {
    using Job::Job;
    void run(JobContext& /*context*/) override {}
  };

  void push(Holder holder, Priority priority, int count = 1, bool can_run_again = true) {
    for (int i = 0; i < count; ++i) {
      queue.push(std::make_shared<IdleJob>(
          JobOptions{.priority = priority, .holder = holder, .can_run_again = can_run_again}));
    }
  }

  /// Null if no job may start.
  std::shared_ptr<Job> pop(std::size_t worker) {
    std::stop_source at_once;
    at_once.request_stop();
    return queue.pop(worker, at_once.get_token());
  }

  std::vector<std::size_t> yielding() const {
    std::vector<std::size_t> workers;
    for (std::size_t worker = 0; worker < 8; ++worker) {
      if (queue.must_yield(worker)) workers.push_back(worker);
    }
    return workers;
  }

  JobQueue queue{8, 100};
};

TEST_CASE_METHOD(QueueRig, "a free worker goes to the holder that has the fewest") {
  push(1, Priority::quick, 100);
  CHECK_FALSE(queue.has_place_for(1));
  CHECK(queue.has_place_for(2));
  for (std::size_t worker = 0; worker < 3; ++worker) REQUIRE(pop(worker));
  push(2, Priority::quick, 10);
  std::vector<Holder> holders;
  for (std::size_t worker = 3; worker < 7; ++worker) holders.push_back(pop(worker)->holder);
  CHECK(holders == std::vector<Holder>{2, 2, 2, 1});
  CHECK(queue.load().queued == 103);
}

TEST_CASE_METHOD(QueueRig, "the newest long job yields to a holder that has far fewer") {
  push(1, Priority::long_running, 20);
  push(1, Priority::slow, 20);
  std::vector<std::shared_ptr<Job>> jobs;
  while (auto job = pop(jobs.size())) jobs.push_back(std::move(job));
  REQUIRE(jobs.size() == 6);
  CHECK(yielding().empty());

  const auto wanted = GENERATE(Priority::slow, Priority::long_running);
  push(2, wanted, 20);
  for (int turn = 0; turn < 3; ++turn) {
    const auto workers = yielding();
    REQUIRE(workers.size() == 1);
    CHECK(workers[0] == 5U - turn);
    REQUIRE(queue.try_requeue(workers[0], jobs[workers[0]]));
    jobs[workers[0]] = pop(workers[0]);
    REQUIRE(jobs[workers[0]]->holder == 2);
    if (wanted == Priority::long_running && turn == 1) return;
  }
  CHECK(yielding().empty());
}

TEST_CASE_METHOD(QueueRig, "a yielded worker goes to the waiting holder, whatever else that runs") {
  push(1, Priority::long_running, 4);
  std::shared_ptr<Job> newest;
  for (std::size_t worker = 0; worker < 4; ++worker) newest = pop(worker);
  push(2, Priority::quick, 3);
  push(2, Priority::commit);
  for (std::size_t worker = 4; worker < 8; ++worker) REQUIRE(pop(worker));
  push(2, Priority::long_running);
  REQUIRE(yielding() == std::vector<std::size_t>{3});
  REQUIRE(queue.try_requeue(3, newest));
  CHECK(pop(3)->holder == 2);
}

TEST_CASE_METHOD(QueueRig, "a job that must not run twice never yields") {
  push(1, Priority::long_running, 4, false);
  for (std::size_t worker = 0; worker < 4; ++worker) REQUIRE(pop(worker));
  push(2, Priority::long_running);
  CHECK(yielding().empty());
  CHECK_FALSE(pop(4));
}

}  // namespace
}  // namespace riffle::runtime
