#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"
#include "riffle/engine/metrics/histogram.hpp"

namespace riffle::engine {

struct Counters {
  struct PerOp {
    std::uint64_t errors = 0;
    Histogram microseconds;
  };

  /// `op` is a name from the op table, or empty for a line that named none.
  void record(std::string_view op, Clock::duration took, std::optional<Code> failure) {
    if (failure) ++errors[*failure];
    if (op.empty()) return;
    auto& counts = ops[op];
    counts.errors += failure ? 1 : 0;
    counts.microseconds.add(std::chrono::ceil<std::chrono::microseconds>(took).count());
  }

  void record_refusal(const Error& error) {
    if (!error.limit().empty()) ++refusals[error.limit()];
  }

  Clock::time_point started = Clock::now();
  std::map<std::string_view, PerOp> ops;
  std::map<Code, std::uint64_t> errors;
  /// By the name of the limit.
  std::map<std::string_view, std::uint64_t> refusals;
  std::uint64_t open_connections = 0;
  std::uint64_t accepted_connections = 0;
  std::uint64_t refused_connections = 0;
  std::uint64_t stalled_connections = 0;
};

}  // namespace riffle::engine
