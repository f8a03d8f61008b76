#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/service/event.hpp"
#include "riffle/service/worker_shares.hpp"

namespace riffle::store {
class Database;
class Link;
}  // namespace riffle::store

namespace riffle::service {

/// A job that uses more processor time than this is not quick.
inline constexpr Duration most_cost_of_quick_job{10};

struct Job {
  Priority priority = Priority::quick;
  Deadline deadline;
  /// False for puts, which have their own bound, and must not fail because reads fill the queue.
  bool may_be_refused = true;
  /// Runs on a worker. It must own what it uses, since it can outlast whoever asked for it. If a
  /// quick job proves heavy when no worker is left for such, it is cut short and later run anew.
  std::function<void(store::Link&)> work;
  /// Runs on the reactor afterwards, with what `work` threw, unless the job was withdrawn.
  std::function<void(std::exception_ptr)> then;
  std::stop_source withdrawn;
  /// The processor time that `work` used, which a busy machine does not stretch. Set before `then`.
  std::chrono::nanoseconds cost{};
};

/// The threads on which requests call MongoDB. Its functions are for the reactor's thread.
class WorkerPool {
public:
  struct Load {
    std::size_t workers = 0;
    std::size_t busy = 0;
    std::size_t queued = 0;
  };

  WorkerPool(asio::any_io_executor reactor, store::Database& database, std::size_t workers);

  /// Throws `overloaded` if the queue is full.
  void submit(std::shared_ptr<Job> job);

  /// Drops the job, or if it has begun, stops it before its next call to MongoDB.
  void withdraw(const std::shared_ptr<Job>& job);

  Load load() const;

private:
  class Run;
  using Queue = std::deque<std::shared_ptr<Job>>;

  Queue& queue_for(Priority priority) { return queues_.at(static_cast<std::size_t>(priority)); }
  std::size_t queued() const;
  Queue* ready_queue();
  std::shared_ptr<Job> take(const std::stop_token& stop);
  void run(std::shared_ptr<Job> job, const std::stop_token& stop);
  bool try_demote(Job& job);
  bool try_queue_as_heavy(std::shared_ptr<Job>& job);
  void release(Priority priority);

  asio::any_io_executor reactor_;
  store::Database& database_;
  /// For large results, from when they are begun until the reactor has them.
  Budget result_memory_;
  mutable std::mutex mutex_;
  std::condition_variable_any ready_;
  std::array<Queue, 4> queues_;
  WorkerShares shares_;
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::service
