#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "riffle/model/page.hpp"
#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// What the reader of some rows expects to take. It sizes the batches.
struct Demand {
  std::size_t rows = 1;
  /// Of one batch from each range that is open. Up to twice as much is held.
  std::size_t bytes = 4 * mebibyte;
  /// It will go on beyond those rows, so more should be fetched while it works on them.
  bool goes_on = false;
  /// It needs only what `write_row` makes of each row with all its fields, so a row may come as
  /// that. Only the first demand of a stream decides this.
  bool takes_json = false;

  /// For a range that is read alone. Where batches follow one another they are smaller, so that
  /// malloc reuses their memory and does not ask the kernel for it anew.
  BatchSize of_one_range() const {
    return {rows, std::min(bytes, DocumentSizes::reply_bytes / (goes_on ? 4 : 1)), false,
            goes_on ? std::min(bytes, DocumentSizes::reply_bytes) : 0};
  }
};

/// Gives the documents of some ranges in one order.
class RowSource {
public:
  RowSource() = default;
  RowSource(const RowSource&) = delete;
  RowSource& operator=(const RowSource&) = delete;
  virtual ~RowSource() = default;

  /// Null at the end. The row is valid until the next call.
  virtual const Row* next(const Demand& demand) = 0;

  /// Of the documents that it holds.
  virtual std::size_t bytes() const = 0;
  /// What it has still to give shows every write that was made before this.
  virtual Clock::time_point read_at() const { return opened_; }

private:
  Clock::time_point opened_ = Clock::now();
};

/// The source of a selection's documents from `start` on, which must not be an `At`. Listed nodes
/// are merged by time, and any other selection comes in storage order. The selection is
/// resolved, and it and the context must outlive the source.
std::unique_ptr<RowSource> open_source(const ReadContext& context, const Selection& selection,
                                       const Start& start);

/// What the positions in that order have as their signature.
std::uint32_t signature_for(const Collection& collection, const Selection& selection);

/// The documents of each range in turn. The ranges must outlive it.
std::unique_ptr<RowSource> open_ranges(const ReadContext& context,
                                       std::span<const NodeWindow> ranges);

/// The readers' documents in order of time, and within one instant in the order of the readers.
std::unique_ptr<RowSource> merge_by_time(const ReadContext& context,
                                         std::vector<RangeReader> readers);

}  // namespace riffle::store
