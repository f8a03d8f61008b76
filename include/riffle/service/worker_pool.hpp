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
#include <stop_token>
#include <thread>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/service/event.hpp"

namespace riffle::store {
class Database;
class Link;
}  // namespace riffle::store

namespace riffle::service {

/// A free worker goes to the kind of job that has the fewest, and on a tie to the first here. One
/// worker is kept for commits and another for quick jobs, and long ones get half at most.
enum class Priority : std::uint8_t {
  commit,
  quick,
  /// Would be quick, but its client's last such job was not.
  heavy,
  long_running
};

struct Job {
  Priority priority = Priority::quick;
  Deadline deadline;
  /// Runs on a worker. It must own what it uses, since it can outlast whoever asked for it.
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
  using Queue = std::deque<std::shared_ptr<Job>>;

  Queue& queue_for(Priority priority) { return queues_.at(static_cast<std::size_t>(priority)); }
  std::size_t& running(Priority priority) {
    return running_.at(static_cast<std::size_t>(priority));
  }
  std::size_t queued() const;
  bool may_start(Priority priority);
  Queue* ready_queue();
  std::shared_ptr<Job> take(const std::stop_token& stop);
  void run(std::shared_ptr<Job> job, const std::stop_token& stop);

  asio::any_io_executor reactor_;
  store::Database& database_;
  std::size_t workers_;
  /// For large replies, from when they are begun until the reactor has them.
  Budget reply_memory_;
  mutable std::mutex mutex_;
  std::condition_variable_any ready_;
  std::array<Queue, 4> queues_;
  std::size_t busy_ = 0;
  std::array<std::size_t, 4> running_{};
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::service
