#include "riffle/service/errand.hpp"

namespace riffle::service {

Errand::Errand(WorkerPool& workers, Job job, std::function<void()> on_done)
    : workers_(workers), job_(std::make_shared<Job>(std::move(job))) {
  job_->then = [this, on_done = std::move(on_done)](std::exception_ptr failure) {
    outcome_ = std::move(failure);
    on_done();
  };
  workers_.submit(job_);
}

Errand::~Errand() {
  if (!is_done()) workers_.withdraw(job_);
}

void Errand::rethrow_failure() const {
  if (*outcome_) std::rethrow_exception(*outcome_);
}

}  // namespace riffle::service
