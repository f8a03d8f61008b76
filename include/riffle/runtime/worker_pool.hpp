#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/base/job_context.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/runtime/event.hpp"
#include "riffle/runtime/job_queue.hpp"

namespace riffle::runtime {

template <class Result>
struct JobWithResult : Job {
  using Job::Job;

  std::optional<Result> result;
};

/// The result of a job that runs on a worker. The job is cancelled if this dies first. It is for
/// the reactor's thread, and must not outlive its pool.
template <class Result>
class [[nodiscard]] Future {
public:
  Future(JobQueue& queue, std::shared_ptr<JobWithResult<Result>> job)
      : queue_(&queue), job_(std::move(job)) {}
  Future(Future&&) noexcept = default;
  Future& operator=(Future&&) = delete;
  ~Future() {
    if (job_ && !job_->is_done) queue_->cancel(job_);
  }

  bool is_ready() const { return job_->is_done; }

  /// Notified when it becomes ready.
  Broadcast& ready() const { return job_->done; }

  // These are for when it is ready.

  /// Moves the result out, or throws what the job threw.
  Result get() {
    if (job_->failure) std::rethrow_exception(job_->failure);
    return std::move(*job_->result);
  }

  std::optional<Error> error() const { return error_in(job_->failure); }

  /// Whether it cost more than a quick job may.
  bool was_slow() const { return job_->was_slow; }

private:
  JobQueue* queue_;
  std::shared_ptr<JobWithResult<Result>> job_;
};

/// Threads for jobs that block. Its functions are for the reactor's thread.
///
/// A quick job that proves slow is counted as a slow one from then on. If slow jobs already have
/// all the workers they may, it is preempted, and later run again.
class WorkerPool {
public:
  /// Results that are larger than a mebibyte are counted against `result_memory`.
  WorkerPool(asio::any_io_executor reactor, std::size_t workers, Budget& result_memory,
             std::size_t places_in_queue = Limits{}.queued_jobs);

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

  bool has_place_for(Holder holder) const { return queue_.has_place_for(holder); }
  JobQueue::Load load() const { return queue_.load(); }

private:
  void run(std::size_t worker, std::shared_ptr<Job> job, const std::stop_token& stop);

  asio::any_io_executor reactor_;
  Budget& result_memory_;
  JobQueue queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::runtime
