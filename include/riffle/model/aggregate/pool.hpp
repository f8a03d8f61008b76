#pragma once

#include <map>
#include <span>

#include "riffle/model/aggregate/grouper.hpp"

namespace riffle {

/// Gathers what comes in any order of time into its buckets.
class Pool {
public:
  Pool(const Aggregate& aggregate, MemoryAccount& memory)
      : aggregate_(aggregate), memory_(memory), charge_(memory) {}

  /// The bucket that `time` lies in. From then on it has a group, even if it gets no row.
  Bucket& bucket_at(Instant time) {
    if (last_used_ == nullptr || !last_used_->times.contains(time)) last_used_ = &find_or_add(time);
    return *last_used_;
  }

  /// Counts some rows in the bucket of `time`, and returns the partials that their fields go to.
  std::span<Partial> add_rows(Instant time, std::size_t rows = 1) {
    auto& bucket = bucket_at(time);
    bucket.rows += rows;
    return bucket.partials;
  }

  bool empty() const { return buckets_.empty(); }

  /// Gives its groups in order of time, and is empty afterwards.
  void pour(const GroupSink& emit);

private:
  Bucket& find_or_add(Instant time);
  /// An estimate, without the values that states keep.
  std::size_t bucket_bytes() const;

  const Aggregate& aggregate_;
  MemoryAccount& memory_;
  /// By their starts.
  std::map<Instant, Bucket> buckets_;
  Bucket* last_used_ = nullptr;
  MemoryCharge charge_;
};

}  // namespace riffle
