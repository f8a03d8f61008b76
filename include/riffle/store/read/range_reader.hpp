#pragma once

#include <optional>
#include <utility>

#include "riffle/store/read/fetch.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Reads one range in order, a document at a time. It holds the batch that it is in, and perhaps
/// the one that follows.
class RangeReader {
public:
  RangeReader(const Reading& reading, KeyRange range)
      : reading_(&reading), cursor_(reading, std::move(range)) {}

  /// Leaves out the document at `place`, and all that come before it.
  void start_past(bson::View place) { cursor_.start_past(place); }

  /// Moves to the next document, fetching a batch of this size if need be. False at the end.
  bool advance(BatchSize size) {
    if (is_at_end_of_batch() && !begin_next_batch(size)) return false;
    row_.document = batch_[taken_++];
    row_.location = reading_->layout().locate(row_.document);
    return true;
  }

  /// Valid until the next `advance`.
  const Row& row() const { return row_; }

  /// At the first row of a batch, starts to fetch the following one beside the job.
  void prefetch(BatchSize size) {
    if (taken_ == 1 && has_room()) start_prefetch(size);
  }

  bool is_at_end_of_batch() const { return taken_ == batch_.size(); }
  /// Whether more is to be fetched, and it could take that now.
  bool has_room() const { return !cursor_.is_at_end() && !following_ && !prefetch_; }
  /// Whether the next `advance` would have to fetch.
  bool is_dry() const { return is_at_end_of_batch() && has_room(); }

  // For fetching many readers' batches together. Both need `has_room()`.
  RangeRead next_read(BatchSize size) const { return cursor_.next_read(size); }
  void accept(Batch batch);

  /// At the end of a batch, lets go of it.
  void drop_batch() {
    const auto dropped = std::exchange(batch_, {});
    taken_ = 0;
  }

  /// The time of the last document that it has fetched.
  Instant fetched_until() const { return cursor_.time(); }
  /// What it has still to give shows every write that was made before this.
  Clock::time_point read_at() const { return batch_.began(); }
  std::size_t bytes() const { return batch_.bytes() + (following_ ? following_->bytes() : 0); }

private:
  bool begin_next_batch(BatchSize size);
  void start_prefetch(BatchSize size);

  const Reading* reading_;
  RangeCursor cursor_;
  Batch batch_;
  std::size_t taken_ = 0;
  Row row_;
  std::optional<Batch> following_;
  std::optional<SideCall<std::vector<Batch>>> prefetch_;
};

/// Whether a batch has proved so much larger than was meant that it should not wait beside others.
inline bool is_heavy(const Batch& batch, BatchSize size) { return batch.bytes() > 4 * size.bytes; }

}  // namespace riffle::store
