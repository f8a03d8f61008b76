#pragma once

#include <functional>
#include <optional>
#include <span>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// What the ranges of one read have in common.
struct Reading {
  /// That of the job which is reading now.
  Link* link;
  const Collection& collection;
  Order order;

  const Layout& layout() const { return *collection.layout; }
};

/// What is still to be fetched of one range. Each batch is a fresh seek, so nothing stays open in
/// MongoDB. It does no I/O.
class RangeCursor {
public:
  RangeCursor(const Reading& reading, KeyRange range)
      : reading_(&reading), range_(std::move(range)) {}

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
  const Reading* reading_;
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

}  // namespace riffle::store
