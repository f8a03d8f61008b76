#pragma once

#include <map>
#include <span>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"

namespace riffle {

/// Gathers rows that come in any order of time into their buckets.
class Pool {
public:
  explicit Pool(const Aggregate& aggregate) : aggregate_(aggregate) {}

  /// Counts some rows in the bucket of `time`, and returns the partials that their fields go to.
  std::span<Partial> add_rows(Instant time, std::size_t rows = 1);

  /// How many buckets have a row.
  std::size_t size() const { return buckets_.size(); }
  /// An estimate of the memory held.
  std::size_t bytes() const;

  void pour_into(Grouper& grouper) &&;

private:
  const Aggregate& aggregate_;
  /// By their starts.
  std::map<Instant, Bucket> buckets_;
  Bucket* last_used_ = nullptr;
};

}  // namespace riffle
