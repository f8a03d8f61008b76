#pragma once

#include <deque>

#include <boost/unordered/unordered_flat_map.hpp>

#include "model/aggregate/grouper.hpp"

namespace riffle {

/// The series of combined nodes: one for each set of values that they have for `group_by`, and so
/// without that just one. What it is given must outlive it.
class Pools {
public:
  Pools(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory,
        const Fold::Calls& calls);

  Grouper& of(const LabelValues& values);

  /// Adds the open buckets of later nodes to its own.
  void merge(const Pools& later);

  /// Ends the series, in the order of their values. With `group_by`, an empty one has no group.
  void finish();

private:
  struct Hash {
    std::size_t operator()(const LabelValues& values) const;
  };

  const Aggregate& aggregate_;
  TimeOrder order_;
  MemoryAccount& memory_;
  const Fold::Calls& calls_;
  MemoryCharge charge_;
  std::deque<Grouper> series_;
  /// Each key is a view of its series' labels.
  boost::unordered_flat_map<LabelValues, Grouper*, Hash> by_values_;
};

}  // namespace riffle
