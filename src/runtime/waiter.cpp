#include "riffle/runtime/waiter.hpp"

namespace riffle::runtime {

void Waiter::mark_gone() {
  is_gone_ = true;
  event_.notify();
}

void Waiter::interrupt(Error reason) {
  interruption_ = std::move(reason);
  event_.notify();
}

Task<> Waiter::wait(Deadline deadline, Deadline alarm) {
  if (is_gone_) throw Error{Code::timeout, "the client has gone"};
  if (interruption_) throw Error{*interruption_};
  if (Clock::now() >= deadline) throw out_of_time();
  return event_.wait(std::min(deadline, alarm));
}

void Waiter::check_queue() const {
  if (workers_.has_place_for(holder_)) return;
  throw Error{Code::overloaded, "too many requests are waiting for a worker"}.at_limit(
      "queued_jobs");
}

Place::Place(Budget& places, Waiter& waiter, const std::function<Error()>& refusal)
    : Revocable(places, waiter.holder(), [&waiter, refusal] {
        waiter.interrupt(refusal());
        return true;
      }) {
  if (!places.has_place_for(holder())) throw refusal();
  resize(1);
}

}  // namespace riffle::runtime
