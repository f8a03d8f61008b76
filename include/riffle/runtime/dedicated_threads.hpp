#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <stop_token>
#include <thread>

#include "riffle/base/job_context.hpp"
#include "riffle/runtime/task.hpp"

namespace riffle::runtime {

/// A thread each, for jobs that block for as long as they are wanted.
class DedicatedThreads {
public:
  /// Runs a function on the reactor, unless the job has been stopped by then, and waits.
  using Deliver = std::function<void(std::function<void()>)>;

  /// Runs on the thread. It ends by an exception, such as a checkpoint's when it is stopped.
  using Work = std::function<void(JobContext&, const Deliver&)>;
  /// Runs on the reactor with that exception, unless the job was stopped.
  using OnFailure = std::function<void(const Error&)>;

  /// Stops its job when it dies, without waiting for it.
  class Handle {
  public:
    explicit Handle(std::stop_source stop) : stop_(std::move(stop)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { stop_.request_stop(); }

  private:
    std::stop_source stop_;
  };

  explicit DedicatedThreads(asio::any_io_executor reactor) : reactor_(std::move(reactor)) {}

  /// Throws `std::system_error` if no thread can be made.
  std::unique_ptr<Handle> start(Work work, OnFailure on_failure);

  /// Joins the threads that have ended.
  void reap();

  std::size_t count() const { return threads_.size(); }

private:
  struct Thread {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  void run(const Work& work, const OnFailure& on_failure, const std::stop_token& stop);

  asio::any_io_executor reactor_;
  std::list<Thread> threads_;
};

/// From another thread: runs `action` on the reactor, and waits until it has run or `stop` is
/// requested. A thread that waits so cannot pile up work for a reactor that is behind.
void hand_over(const asio::any_io_executor& reactor, std::function<void()> action,
               const std::stop_token& stop);

}  // namespace riffle::runtime
