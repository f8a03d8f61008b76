#pragma once

#include <algorithm>
#include <cstddef>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// What the reader of some rows expects to take. It sizes the batches.
struct Demand {
  std::size_t rows = 1;
  /// Of one batch from each range that is open. Up to twice as much is held.
  std::size_t bytes = 4 * mebibyte;
  /// It will go on beyond those rows, so more should be fetched while it works on them.
  bool goes_on = false;

  /// For a range that is read alone. Where batches follow one another they are smaller, so that
  /// malloc reuses their memory and does not ask the kernel for it anew.
  BatchSize of_one_range() const {
    return {rows, std::min(bytes, DocumentSizes::reply_bytes / (goes_on ? 4 : 1))};
  }
};

/// Gives the documents of some ranges in one order. Each order is a file of this folder.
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

}  // namespace riffle::store
