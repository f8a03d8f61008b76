#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "riffle/runtime/job.hpp"

namespace riffle::runtime {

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

}  // namespace riffle::runtime
