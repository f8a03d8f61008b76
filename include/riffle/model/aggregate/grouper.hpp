#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/partial.hpp"

namespace riffle {

/// The rows of one span of time, as far as they have been folded.
struct Bucket {
  Window times;
  std::size_t rows = 0;
  /// One for each of the aggregate's fields.
  std::vector<Partial> partials;
};

/// How the times that a Grouper is asked for follow each other.
enum class TimeOrder : std::uint8_t {
  /// A bucket is then complete when the next one begins, so only one is held.
  ascending,
  any,
};

/// Holds the open buckets of one series of groups, and hands each on as a group once it is
/// complete, with any gaps filled. A series is one node's, or that of all nodes combined.
class Grouper {
public:
  using Emit = std::function<void(const Group&)>;

  Grouper(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, Emit emit);
  ~Grouper();

  /// The bucket that `time` lies in. From then on it has a group, even if it gets no row.
  Bucket& bucket_at(Instant time) {
    if (current_ == open_.end() || !current_->second.times.contains(time)) move_to(time);
    return current_->second;
  }

  /// Whether the series has had no bucket yet.
  bool empty() const { return open_.empty(); }

  /// Ends the series. It is then ready for another.
  void finish();

private:
  class Filler;
  /// By their starts.
  using OpenBuckets = std::map<Instant, Bucket>;

  void move_to(Instant time);
  void open(Window times);
  void close_all();
  void reset(Bucket& bucket) const;
  Group group_of(const Bucket& bucket) const;

  const Aggregate& aggregate_;
  TimeOrder order_;
  MemoryAccount& memory_;
  Emit emit_;
  OpenBuckets open_;
  OpenBuckets::iterator current_ = open_.end();
  /// The last bucket that was closed, whose storage the next one uses.
  OpenBuckets::node_type spare_;
  MemoryCharge charge_;
  /// Null without `fill`.
  std::unique_ptr<Filler> filler_;
};

}  // namespace riffle
