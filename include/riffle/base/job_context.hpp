#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <stop_token>
#include <utility>

#include <boost/scope/scope_exit.hpp>

#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"

namespace riffle {

inline Error out_of_time() { return {Code::timeout, "the request ran out of time"}; }

/// What a blocking job knows of whoever runs it: how long it has, and whether it is still wanted.
/// A pool of workers adds its own limits.
class JobContext {
public:
  explicit JobContext(Deadline deadline = Deadline::max(), std::stop_token cancelled = {})
      : deadline_(deadline), cancelled_(std::move(cancelled)) {}
  JobContext(const JobContext&) = delete;
  JobContext& operator=(const JobContext&) = delete;
  virtual ~JobContext() = default;

  Deadline deadline() const { return deadline_; }

  /// Whether its time is up, or nobody wants it any more.
  virtual bool is_over() const { return Clock::now() >= deadline_ || cancelled_.stop_requested(); }

  /// Throws if the job must stop. A job calls it before each wait, and now and then while it
  /// computes.
  virtual void checkpoint() {
    if (is_over()) throw out_of_time();
  }

  /// Ends early if nobody wants the job any more, and then passes a checkpoint.
  void sleep_for(Clock::duration length) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, cancelled_, length, [] { return false; });
    checkpoint();
  }

  /// Calls `work` with a deadline that leaves the job half of its time.
  auto with_half_the_time(auto work) {
    const boost::scope::scope_exit restore{[this, whole = deadline_] { deadline_ = whole; }};
    deadline_ -= (deadline_ - Clock::now()) / 2;
    return work();
  }

  /// The job has asked another machine so many more questions.
  virtual void note_round_trips(std::size_t /*count*/) {}

  /// The job's result, whose size has a bound of its own, has this size.
  virtual void note_result(std::size_t /*bytes*/) {}

  /// The job's result has grown to this size, and may grow further. Throws `overloaded`.
  virtual void reserve_result(std::size_t /*bytes*/) {}

private:
  Deadline deadline_;
  std::stop_token cancelled_;
};

}  // namespace riffle
