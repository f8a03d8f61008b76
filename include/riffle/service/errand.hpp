#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "riffle/service/worker_pool.hpp"

namespace riffle::service {

/// A job that someone waits for. It is withdrawn if this dies first.
class Errand {
public:
  /// Submits the job. `on_done` is called when it has run.
  Errand(WorkerPool& workers, Job job, std::function<void()> on_done);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  bool is_done() const { return outcome_.has_value(); }

  // Once it is done:
  std::chrono::nanoseconds cost() const { return job_->cost; }
  void rethrow_failure() const;

private:
  WorkerPool& workers_;
  std::shared_ptr<Job> job_;
  std::optional<std::exception_ptr> outcome_;
};

}  // namespace riffle::service
