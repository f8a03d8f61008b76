#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "model/aggregate/partial.hpp"
#include "riffle/model/aggregate/fold.hpp"

namespace riffle {

/// The rows of one span of time, as far as they have been folded.
struct Bucket {
  Window times;
  std::size_t rows = 0;
  /// One for each of the aggregate's fields.
  std::vector<Partial> partials;
  /// The open bucket that last came after it, if all that one's times count.
  Bucket* next = nullptr;
};

/// Times that all count in one bucket, or that all do not count, because of the range or `during`.
struct Cell {
  Window times = Window::none();
  /// Null if they do not count.
  Bucket* bucket = nullptr;
};

/// Holds the open buckets of one series of groups, and hands each on as a group once it is
/// complete, with any gaps filled. A series is one node's, or that of a pool of nodes.
class Grouper {
public:
  Grouper(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, GroupEmit emit,
          const std::function<void()>& checkpoint, std::shared_ptr<const GroupLabels> labels = {});

  /// From then on its bucket has a group, even if that gets no row.
  Cell cell_at(Instant time) {
    if (cell_.times.contains(time)) return cell_;
    // Each of many combined nodes goes through the same buckets.
    auto* next = cell_.bucket == nullptr ? nullptr : cell_.bucket->next;
    if (next != nullptr && next->times.contains(time)) {
      cell_ = {next->times, next};
    } else {
      move_to(time);
    }
    return cell_;
  }

  /// Before the first bucket is complete.
  void start_fill_from(const FillStart& start) { filler_->start_from(start); }

  /// Whether the series has had no bucket yet, and nothing to fill one from.
  bool empty() const { return open_.empty() && !(filler_ && filler_->has_start()); }

  /// Null without `group_by`.
  const GroupLabels* labels() const { return labels_.get(); }

  /// Adds the open buckets of later nodes to its own.
  void merge(const Grouper& later);

  /// Ends the series. It is then ready for another.
  void finish();

private:
  /// By their starts.
  using OpenBuckets = std::map<Instant, Bucket>;

  void move_to(Instant time);
  void move_to_bucket(Instant time);
  void open(Window times);
  void close_all();
  Group group_of(const Bucket& bucket) const;

  const Aggregate& aggregate_;
  TimeOrder order_;
  MemoryAccount& memory_;
  GroupEmit emit_;
  const std::function<void()>& checkpoint_;
  std::shared_ptr<const GroupLabels> labels_;
  bool keeps_last_times_ = aggregate_.needs_last_times();
  CountedTimes counted_{aggregate_.selection.window(), aggregate_.during};
  Cell cell_;
  std::size_t moves_ = 0;
  OpenBuckets open_;
  OpenBuckets::iterator current_ = open_.end();
  /// The last bucket that was closed, whose storage the next one uses.
  OpenBuckets::node_type spare_;
  MemoryCharge charge_;
  std::unique_ptr<Filler> filler_;
};

}  // namespace riffle
