#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "riffle/service/event.hpp"
#include "riffle/service/worker_pool.hpp"

namespace riffle::service {

/// A client's one place to wait. A wait ends at its deadline, or as soon as the client has gone.
class Waiter {
public:
  Waiter(const asio::any_io_executor& reactor, WorkerPool& workers)
      : event_(reactor), workers_(workers) {}

  Event& event() { return event_; }

  bool is_gone() const { return is_gone_; }
  void mark_gone();

  /// Sleeps until the event is notified, or until `alarm`. Throws `timeout` instead if the
  /// deadline has passed or the client has gone.
  Task<> wait(Deadline deadline, Deadline alarm = Deadline::max());

  /// Runs `work(store::Link&)` on a worker and returns its result. `work` must own what it uses:
  /// a timeout is answered from here while the worker may still be blocked.
  template <class Work, class Result = std::invoke_result_t<Work, store::Link&>>
  Task<Result> run(Priority priority, Deadline deadline, Work work) {
    const auto result = std::make_shared<std::optional<Result>>();
    co_await run_job(
        Job{.priority = priority,
            .deadline = deadline,
            .work = [result, work = std::move(work)](store::Link& link) { *result = work(link); }});
    co_return std::move(**result);
  }

private:
  Task<> run_job(Job job);

  Event event_;
  WorkerPool& workers_;
  bool is_gone_ = false;
  bool is_heavy_ = false;
};

}  // namespace riffle::service
