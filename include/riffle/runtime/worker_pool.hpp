#pragma once

#include <cstddef>
#include <memory>
#include <thread>
#include <type_traits>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/runtime/future.hpp"

namespace riffle::runtime {

/// Threads for jobs that block. Its functions are for the reactor's thread.
///
/// A quick job that proves slow is counted as a slow one from then on. If slow jobs already have
/// all the workers they may, it is preempted, and later run again.
class WorkerPool {
public:
  /// Results that are larger than a mebibyte are counted against `result_memory`.
  WorkerPool(asio::any_io_executor reactor, std::size_t workers, Budget& result_memory);

  /// Has a worker call `work(JobContext&)`. The work must own what it uses, since it can outlast
  /// whoever asked for it.
  template <class Work, class Result = std::invoke_result_t<Work, JobContext&>>
  Future<Result> submit(JobOptions options, Work work) {
    struct WorkJob final : JobWithResult<Result> {
      WorkJob(JobOptions options, Work given)
          : JobWithResult<Result>(std::move(options)), work(std::move(given)) {}
      void run(JobContext& context) override { this->result = work(context); }
      Work work;
    };
    auto job = std::make_shared<WorkJob>(std::move(options), std::move(work));
    queue_.push(job);
    return {queue_, std::move(job)};
  }

  JobQueue::Load load() const { return queue_.load(); }

private:
  void run(std::shared_ptr<Job> job, const std::stop_token& stop);

  asio::any_io_executor reactor_;
  Budget& result_memory_;
  JobQueue queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::runtime
