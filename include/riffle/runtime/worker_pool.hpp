#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/base/job_context.hpp"
#include "riffle/runtime/event.hpp"

namespace riffle::runtime {

/// A free worker goes to the kind of job that has the fewest, and on a tie to the first here.
enum class Priority : std::uint8_t {
  commit,
  quick,
  /// A read that was meant to be quick but has run long, or whose client's last such read did.
  slow,
  long_running
};

/// How many workers each kind of job has, and may have. One is kept for commits and another for
/// quick jobs, and long ones get half at most. Where there are too few for that, each kind still
/// gets its turn.
class WorkerQuotas {
public:
  explicit WorkerQuotas(std::size_t workers) : workers_(workers) {}

  bool may_start(Priority priority) const;
  void start(Priority priority) { ++running_.at(static_cast<std::size_t>(priority)); }
  void end(Priority priority) { --running_.at(static_cast<std::size_t>(priority)); }

  std::size_t running(Priority priority) const {
    return running_.at(static_cast<std::size_t>(priority));
  }
  std::size_t busy() const;
  std::size_t workers() const { return workers_; }

private:
  /// Whether `jobs` can be one more and still leave `reserved` workers. The first always can.
  bool may_grow(std::size_t jobs, std::size_t reserved) const;

  std::size_t workers_;
  std::array<std::size_t, 4> running_{};
};

struct JobOptions {
  Priority priority = Priority::quick;
  Deadline deadline = Deadline::max();
  /// Called on the reactor when the job has ended, unless its Future has died.
  std::function<void()> on_done;
};

/// What a Future and the worker that runs its job both hold.
struct Job : JobOptions {
  explicit Job(JobOptions options) : JobOptions(std::move(options)) {}
  virtual ~Job() = default;

  /// Runs on a worker. A job that is preempted is later run again from its start.
  virtual void run(JobContext& context) = 0;

  std::stop_source cancelled;

  // The worker sets these, and the reactor reads them once the job `is_done`.
  std::exception_ptr failure;
  bool was_slow = false;

  // These are the reactor's.
  bool is_done = false;
  Broadcast done;
};

/// The jobs that wait for a worker, and the choice of which runs next. Any thread may use it.
class JobQueue {
public:
  struct Load {
    std::size_t workers = 0;
    std::size_t busy = 0;
    std::size_t queued = 0;
  };

  explicit JobQueue(std::size_t workers) : wakeups_(workers), quotas_(workers) {}

  void push(std::shared_ptr<Job> job);

  /// Drops the job, or if it has begun, stops it at its next checkpoint.
  void cancel(const std::shared_ptr<Job>& job);

  Load load() const;

  // For workers.

  /// Waits for a job that may start. Null once `stop` is requested. Workers count from 0.
  std::shared_ptr<Job> pop(std::size_t worker, const std::stop_token& stop);
  /// A job that was popped has ended.
  void release(Priority priority);
  /// Counts a running quick job as a slow one from now on, if another such may run.
  bool try_demote(Job& job);
  /// Takes a preempted job back as a slow one, unless it has been cancelled.
  bool try_requeue(std::shared_ptr<Job>& job);

private:
  using Queue = std::deque<std::shared_ptr<Job>>;

  Queue& queue_for(Priority priority) { return queues_.at(static_cast<std::size_t>(priority)); }
  Queue* ready_queue();
  void wake_one(std::unique_lock<std::mutex> lock);

  mutable std::mutex mutex_;
  /// One for each worker.
  std::vector<std::condition_variable_any> wakeups_;
  /// The workers that wait. The last to have finished is woken first, since its stack and buffers
  /// are still in the processor's cache.
  std::vector<std::size_t> idle_;
  std::array<Queue, 4> queues_;
  WorkerQuotas quotas_;
};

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
