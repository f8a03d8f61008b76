#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/base/job_context.hpp"
#include "riffle/runtime/event.hpp"

namespace riffle::runtime {

/// A free worker goes to the kind of job that has the fewest, and on a tie to the first here.
/// Within a kind, it goes to the holder that has the fewest.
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
  Holder holder = 0;
  /// Whether it may be preempted for another holder's job. A quick one must allow that anyway.
  bool can_run_again = false;
};

/// What a Future and the worker that runs its job both hold.
struct Job : JobOptions {
  explicit Job(JobOptions options) : JobOptions(std::move(options)) {}
  virtual ~Job() = default;

  /// Runs on a worker. A job that is preempted is later run again from its start.
  virtual void run(JobContext& context) = 0;

  std::stop_source cancelled;
  /// Its place in the queue, while it waits.
  std::optional<Budget::Permit> place;

  // The worker sets these, and the reactor reads them once the job `is_done`.
  std::exception_ptr failure;
  bool was_slow = false;

  // These are the reactor's.
  bool is_done = false;
  Broadcast done;
};

/// The jobs that wait for a worker, and the choice of which runs next. Any thread may use it.
///
/// Where a slow or long job has to wait, and another holder runs at least two more of those than
/// its own holder does, the newest of them is preempted.
class JobQueue {
public:
  struct Load {
    std::size_t workers = 0;
    std::size_t busy = 0;
    std::size_t queued = 0;
  };

  JobQueue(std::size_t workers, std::size_t places)
      : places_(places), wakeups_(workers), slots_(workers), quotas_(workers) {}

  bool has_place_for(Holder holder) const { return places_.has_place_for(holder); }
  /// It takes the job even if it has no place for it.
  void push(std::shared_ptr<Job> job);
  /// Drops the job, or if it has begun, stops it at its next checkpoint.
  void cancel(const std::shared_ptr<Job>& job);

  Load load() const;

  // For workers.

  /// Waits for a job that may start. Null once `stop` is requested. Workers count from 0.
  std::shared_ptr<Job> pop(std::size_t worker, const std::stop_token& stop);
  /// The worker's job has ended.
  void release(std::size_t worker);
  /// Whether the worker's job is to stop, so that another holder's can start.
  bool must_yield(std::size_t worker) const { return slots_[worker].must_yield; }
  /// Counts the worker's quick job as a slow one from now on, if another such may run.
  bool try_demote(std::size_t worker, Job& job);
  /// Takes the worker's preempted job back, unless it has been cancelled. A quick one becomes slow.
  bool try_requeue(std::size_t worker, std::shared_ptr<Job>& job);

private:
  using Queue = std::deque<std::shared_ptr<Job>>;

  /// What a worker is doing.
  struct Slot {
    /// Absent while it has no job.
    std::optional<Priority> priority;
    Holder holder = 0;
    bool can_run_again = false;
    /// Counts the jobs that have started.
    std::uint64_t number = 0;
    std::atomic<bool> must_yield = false;
  };

  Queue& queue_for(Priority priority) { return queues_.at(static_cast<std::size_t>(priority)); }
  void enqueue(std::shared_ptr<Job> job);
  void end(Slot& slot);
  std::size_t workers_of(Holder holder, Priority priority) const;
  bool has_ready_job();
  Queue::iterator next_in(Queue& queue) const;
  std::shared_ptr<Job> take_next();
  void preempt_for(Priority priority);
  void preempt_if_unfair();
  void wake_one(std::unique_lock<std::mutex> lock);

  Budget places_;
  mutable std::mutex mutex_;
  /// One for each worker.
  std::vector<std::condition_variable_any> wakeups_;
  /// The workers that wait. The last to have finished is woken first, since its stack and buffers
  /// are still in the processor's cache.
  std::vector<std::size_t> idle_;
  std::vector<Slot> slots_;
  std::array<Queue, 4> queues_;
  std::uint64_t started_ = 0;
  /// Of the job that started last.
  Holder last_holder_ = 0;
  WorkerQuotas quotas_;
};

}  // namespace riffle::runtime
