#include "riffle/service/waiter.hpp"

#include "riffle/base/error.hpp"
#include "riffle/service/errand.hpp"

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

// What a page will cost cannot be told from its request, but a client tends to repeat itself.
Task<> Waiter::run_job(Job job) {
  const auto deadline = job.deadline;
  const bool should_be_quick = job.priority == Priority::quick;
  if (should_be_quick && is_heavy_) job.priority = Priority::heavy;
  const Errand errand{workers_, std::move(job), [this] { event_.notify(); }};
  while (!errand.is_done()) co_await wait(deadline);
  if (should_be_quick) is_heavy_ = errand.cost() > most_cost_of_quick_job;
  errand.rethrow_failure();
}

}  // namespace riffle::service
