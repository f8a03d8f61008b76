#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/store/layout/index.hpp"

namespace riffle::store {

/// How much to read at once. The document that passes `bytes` is still taken.
struct BatchSize {
  std::size_t rows = 1;
  std::size_t bytes = 0;
};

/// Asks for one batch from one end of a range.
struct RangeRead {
  KeyRange range;
  BatchSize size;
  /// The range's low end is a document that has been read, and is to be left out.
  bool skips_low = false;
  /// Many documents that have been read may share the time of the end that it is read from.
  bool is_among_ties = false;

  /// How many documents to ask MongoDB for.
  std::size_t limit() const { return size.rows + (skips_low ? 1 : 0); }
};

/// The documents that one read gave, in the order of reading.
class Batch {
public:
  std::size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }
  std::size_t bytes() const { return documents_.size(); }

  bson::View operator[](std::size_t index) const {
    const auto start = index == 0 ? 0 : ends_[index - 1];
    return bson::View{{&documents_[start], ends_[index] - start}};
  }
  bson::View back() const { return (*this)[size() - 1]; }

  /// Whether the range has nothing more. An empty batch that is not the last must be read again.
  bool is_last() const { return is_last_; }
  /// It shows every write that was made before this.
  Clock::time_point began() const { return began_; }

  // For layouts, which fill it.

  /// Takes the next document that MongoDB gave, and returns whether there is room for another.
  bool add(const RangeRead& read, bson::View document);
  /// MongoDB has given all that it had within the read's limit.
  void finish(const RangeRead& read);
  /// In place of that, for a layout that knows by other means that the range has nothing more.
  void mark_last();

private:
  void trim();

  std::string documents_;
  std::vector<std::size_t> ends_;
  std::size_t received_ = 0;
  bool is_last_ = false;
  Clock::time_point began_ = Clock::now();
};

}  // namespace riffle::store
