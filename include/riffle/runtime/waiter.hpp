#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "riffle/runtime/event.hpp"
#include "riffle/runtime/worker_pool.hpp"

namespace riffle::runtime {

/// A client's one place to wait. A wait ends at its deadline, or as soon as the client has gone.
class Waiter {
public:
  /// `run` is refused while `most_queued` jobs are waiting for the workers.
  Waiter(const asio::any_io_executor& reactor, WorkerPool& workers, std::size_t most_queued)
      : event_(reactor), workers_(workers), most_queued_(most_queued) {}

  Event& event() { return event_; }

  bool is_gone() const { return is_gone_; }
  void mark_gone();

  /// Sleeps until the event is notified, or until `alarm`. Throws `timeout` instead if the
  /// deadline has passed or the client has gone.
  Task<> wait(Deadline deadline, Deadline alarm = Deadline::max());

  /// Waits until the future is ready. The deadline is kept here, so it holds even while the worker
  /// is blocked.
  template <class Result>
  Task<> wait_for(const Future<Result>& future, Deadline deadline) {
    const Broadcast::Subscription subscription{future.ready(), event_};
    while (!future.is_ready()) co_await wait(deadline);
  }

  /// Submits a job, and waits for its result. Throws `overloaded` if the queue is full.
  template <class Work, class Result = std::invoke_result_t<Work, JobContext&>>
  Task<Result> run(Priority priority, Deadline deadline, Work work) {
    check_queue();
    // What a page will cost cannot be told from its request, but a client tends to repeat itself.
    const bool should_be_quick = priority == Priority::quick;
    if (should_be_quick && was_last_slow_) priority = Priority::slow;
    auto future = workers_.submit({priority, deadline}, std::move(work));
    co_await wait_for(future, deadline);
    if (should_be_quick) was_last_slow_ = future.was_slow();
    co_return future.get();
  }

private:
  void check_queue() const;

  Event event_;
  WorkerPool& workers_;
  std::size_t most_queued_;
  bool is_gone_ = false;
  bool was_last_slow_ = false;
};

}  // namespace riffle::runtime
