#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <stop_token>

#include "riffle/base/job_context.hpp"
#include "riffle/runtime/event.hpp"
#include "riffle/runtime/worker_quotas.hpp"

namespace riffle::runtime {

struct JobOptions {
  Priority priority = Priority::quick;
  Deadline deadline = Deadline::max();
  /// Called on the reactor when the job has ended, unless its Future has died.
  std::function<void()> on_done;
};

/// What a Future and the worker that runs its job both hold.
struct Job : JobOptions {
  explicit Job(JobOptions options) : JobOptions(std::move(options)) {}
  virtual ~Job() = default;

  /// Runs on a worker. A job that is preempted is later run again from its start.
  virtual void run(JobContext& context) = 0;

  std::stop_source cancelled;

  // The worker sets these, and the reactor reads them once the job `is_done`.
  std::exception_ptr failure;
  bool was_slow = false;

  // These are the reactor's.
  bool is_done = false;
  Broadcast done;
};

}  // namespace riffle::runtime
