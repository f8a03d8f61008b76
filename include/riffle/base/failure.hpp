#pragma once

#include <optional>
#include <string>

#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"

namespace riffle {

/// Why a background job keeps failing.
struct Failure {
  std::string message;
  Instant since;

  friend bool operator==(const Failure&, const Failure&) = default;
};

/// Tells a job that keeps failing from one that has met passing trouble.
class FailureRecord {
public:
  /// Returns whether that is news: the job keeps failing now, and did not for this reason before.
  bool note(const Error& error) {
    if (errors_++ == 0) since_ = wall_time();
    if ((error.retry() && errors_ < errors_in_a_row) ||
        (failure_ && failure_->message == error.what()))
      return false;
    failure_ = {error.what(), since_};
    return true;
  }

  void clear() { *this = {}; }

  const std::optional<Failure>& failure() const { return failure_; }

private:
  static constexpr int errors_in_a_row = 3;

  int errors_ = 0;
  Instant since_;
  std::optional<Failure> failure_;
};

}  // namespace riffle
