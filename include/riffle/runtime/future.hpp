#pragma once

#include <memory>
#include <optional>
#include <utility>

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

}  // namespace riffle::runtime
