#include "riffle/service/waiter.hpp"

#include <boost/scope/scope_exit.hpp>

#include "riffle/base/error.hpp"

namespace riffle::service {

void Waiter::mark_gone() {
  is_gone_ = true;
  event_.notify();
}

Task<> Waiter::wait(Deadline deadline, Deadline alarm) {
  if (is_gone_) throw Error{Code::timeout, "the client has gone"};
  if (Clock::now() >= deadline) throw Error{Code::timeout, "the request ran out of time"};
  return event_.wait(std::min(deadline, alarm));
}

Task<> Waiter::run_job(std::shared_ptr<Job> job) {
  std::optional<std::exception_ptr> outcome;
  job->then = [this, &outcome](std::exception_ptr failure) {
    outcome = std::move(failure);
    event_.notify();
  };
  workers_.submit(job);
  const boost::scope::scope_exit withdraw_unfinished{[&] {
    if (!outcome) workers_.withdraw(job);
  }};
  while (!outcome) co_await wait(job->deadline);
  if (*outcome) std::rethrow_exception(*outcome);
}

}  // namespace riffle::service
