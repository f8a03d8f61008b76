#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"

namespace riffle::engine {

/// Counts values in buckets that end at 1, 2, 4, 8 and so on. The last bucket has no end.
class Histogram {
public:
  static constexpr std::size_t bucket_count = 28;

  static constexpr std::uint64_t end_of(std::size_t bucket) { return std::uint64_t{1} << bucket; }

  void add(std::uint64_t value) {
    const std::size_t bucket = value == 0 ? 0 : std::bit_width(value - 1);
    ++buckets_.at(std::min(bucket, bucket_count - 1));
    ++count_;
    sum_ += value;
    max_ = std::max(max_, value);
  }

  std::uint64_t count() const { return count_; }
  std::uint64_t sum() const { return sum_; }
  std::uint64_t max() const { return max_; }
  std::uint64_t mean() const { return count_ == 0 ? 0 : sum_ / count_; }
  const std::array<std::uint64_t, bucket_count>& buckets() const { return buckets_; }

  /// A value that `percent` of the values do not exceed, at most twice the least such.
  std::uint64_t percentile(unsigned percent) const {
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket + 1 < bucket_count; ++bucket) {
      seen += buckets_.at(bucket);
      if (seen * 100 >= count_ * percent) return std::min(end_of(bucket), max_);
    }
    return max_;
  }

private:
  std::array<std::uint64_t, bucket_count> buckets_{};
  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
  std::uint64_t max_ = 0;
};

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
    if (!error.limit().empty()) ++(error.retry_after() ? quota_refusals : refusals)[error.limit()];
  }

  Clock::time_point started = Clock::now();
  std::map<std::string_view, PerOp> ops;
  std::map<Code, std::uint64_t> errors;
  /// By the name of the limit.
  std::map<std::string_view, std::uint64_t> refusals;
  /// By the name of the quota.
  std::map<std::string_view, std::uint64_t> quota_refusals;
  std::uint64_t open_connections = 0;
  std::uint64_t accepted_connections = 0;
  std::uint64_t refused_connections = 0;
  std::uint64_t stalled_connections = 0;
};

}  // namespace riffle::engine
