#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// What the ranges of one read have in common.
struct ReadContext {
  /// That of the job which is reading now.
  Link* link;
  const Collection& collection;
  Order order;
  bool takes_json = false;

  const Layout& layout() const { return *collection.layout; }

  /// A batch for each, in one command.
  std::vector<Batch> read(std::span<const RangeRead> reads) const {
    return collection.storage().read(*link, collection, order, reads);
  }
};

/// What is still to be fetched of one range. Each batch is a fresh seek, so nothing stays open in
/// MongoDB. It does no I/O.
class RangeCursor {
public:
  RangeCursor(const ReadContext& context, KeyRange range)
      : context_(&context), range_(std::move(range)) {}

  /// Leaves out the document at `place`, and all that come before it.
  void start_past(bson::View place);

  /// It asks for fewer rows where so many would not fit.
  RangeRead next_read(BatchSize size) const;
  /// Moves past the batch that this read gave.
  void pass(const Batch& batch);

  bool is_at_end() const { return is_at_end_; }
  /// Of the last document that it has passed.
  Instant time() const { return time_; }

private:
  const ReadContext* context_;
  KeyRange range_;
  bool skips_low_ = false;
  bool is_among_ties_ = false;
  bool is_at_end_ = false;
  /// How many of the documents that it has passed have `time_`.
  std::size_t ties_ = 0;
  Instant time_;
  /// The mean size of a document in the last batch.
  std::optional<std::size_t> typical_bytes_;
};

/// Reads one range in order, a document at a time. It holds the batch that it is in, and perhaps
/// the one that follows.
class RangeReader {
public:
  RangeReader(const ReadContext& context, KeyRange range)
      : context_(&context), cursor_(context, std::move(range)) {}

  /// Leaves out the document at `place`, and all that come before it.
  void start_past(bson::View place) { cursor_.start_past(place); }

  /// Moves to the next document, fetching a batch of this size if need be. False at the end.
  bool advance(BatchSize size) {
    if (is_at_end_of_batch() && !begin_next_batch(size)) return false;
    row_.document = batch_[taken_];
    row_.json = batch_.json_of(taken_++);
    row_.location = context_->layout().locate(row_.document);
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
  bool needs_fetch() const { return is_at_end_of_batch() && has_room(); }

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

  const ReadContext* context_;
  RangeCursor cursor_;
  Batch batch_;
  std::size_t taken_ = 0;
  Row row_;
  std::optional<Batch> following_;
  std::optional<SideCall<std::vector<Batch>>> prefetch_;
};

/// Whether a batch has proved so much larger than was meant that it should not wait beside others.
inline bool is_oversized(const Batch& batch, BatchSize size) {
  return batch.bytes() > 4 * size.bytes;
}

/// Fetches a batch for each of `count` ranges, in as few commands as the layout can, and those side
/// by side. `read_of` is asked as late as possible, since the documents of earlier ranges show how
/// many fit in memory. `take` is called once for each range, in any order.
void fetch_many(const ReadContext& context, std::size_t count,
                const std::function<RangeRead(std::size_t)>& read_of,
                const std::function<void(std::size_t, Batch)>& take);

}  // namespace riffle::store
