#include "riffle/runtime/waiter.hpp"

namespace riffle::runtime {

void Waiter::mark_gone() {
  is_gone_ = true;
  event_.notify();
}

Task<> Waiter::wait(Deadline deadline, Deadline alarm) {
  if (is_gone_) throw Error{Code::timeout, "the client has gone"};
  if (Clock::now() >= deadline) throw out_of_time();
  return event_.wait(std::min(deadline, alarm));
}

void Waiter::check_queue() const {
  if (workers_.load().queued < most_queued_) return;
  throw Error{Code::overloaded, "too many requests are waiting for a worker"}.at_limit(
      "queued_jobs");
}

}  // namespace riffle::runtime
