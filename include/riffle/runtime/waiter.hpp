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
  Waiter(const asio::any_io_executor& reactor, WorkerPool& workers)
      : event_(reactor), workers_(workers) {}

  /// Whose share its jobs and their memory count against.
  Holder holder() const { return holder_; }
  void hand_to(Holder holder) { holder_ = holder; }

  /// The long jobs of a request that has an effect are never preempted, since they would run twice.
  void begin_request(bool has_effect) {
    has_effect_ = has_effect;
    interruption_.reset();
  }
  /// Makes the request's waits throw this.
  void interrupt(Error reason);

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
    auto future = workers_.submit(
        {priority, deadline, {}, holder_, should_be_quick || !has_effect_}, std::move(work));
    co_await wait_for(future, deadline);
    if (should_be_quick) was_last_slow_ = future.was_slow();
    co_return future.get();
  }

private:
  void check_queue() const;

  Event event_;
  WorkerPool& workers_;
  Holder holder_ = 0;
  bool has_effect_ = true;
  std::optional<Error> interruption_;
  bool is_gone_ = false;
  bool was_last_slow_ = false;
};

/// One of a budget's places, for a request that need never end. If the place is reclaimed, the
/// request's next wait throws.
class Place : public Budget::Revocable {
public:
  /// Throws the refusal if there is no place for the waiter's holder.
  Place(Budget& places, Waiter& waiter, const std::function<Error()>& refusal);
};

}  // namespace riffle::runtime
