#pragma once

#include <array>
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

#include "riffle/service/event.hpp"

namespace riffle::store {
class Database;
class Link;
}  // namespace riffle::store

namespace riffle::service {

/// Jobs are taken in this order. One worker is kept for commits, and long jobs get half at most.
enum class Priority : std::uint8_t { commit, quick, long_running };

struct Job {
  Priority priority = Priority::quick;
  Deadline deadline;
  /// Runs on a worker. It must own what it uses, since it can outlast whoever asked for it.
  std::function<void(store::Link&)> work;
  /// Runs on the reactor afterwards, with what `work` threw, unless the job was withdrawn.
  std::function<void(std::exception_ptr)> then;
  std::stop_source withdrawn;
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
  Queue* ready_queue();
  std::shared_ptr<Job> take(const std::stop_token& stop);
  void run(std::shared_ptr<Job> job);

  asio::any_io_executor reactor_;
  store::Database& database_;
  std::size_t workers_;
  mutable std::mutex mutex_;
  std::condition_variable_any ready_;
  std::array<Queue, 3> queues_;
  std::size_t busy_ = 0;
  std::array<std::size_t, 3> running_{};
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::service
