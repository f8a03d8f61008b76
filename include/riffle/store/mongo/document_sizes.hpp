#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"

namespace riffle::store {

/// The sizes of the documents that this server has lately read or written in a collection, from
/// which to size a batch. MongoDB bounds one only by count, or at 16 MiB; the driver holds it up to
/// three times over, and keeps one buffer of that size for as long as the connection lasts.
class DocumentSizes {
public:
  /// The largest reply to aim for.
  static constexpr std::size_t reply_bytes = 2 * mebibyte;

  void note(std::size_t bytes) {
    for (auto known = largest_.load(); known < bytes;) largest_.compare_exchange_weak(known, bytes);
  }
  void note_mean(std::size_t bytes) { mean_ = bytes; }

  /// Of the last batch that was read.
  std::size_t mean() const { return mean_; }
  /// Until one has been noted, they are taken to be large.
  std::size_t largest() const {
    const auto known = std::max(largest_.load(), earlier_largest_.load());
    return known == 0 ? mebibyte : known;
  }

  /// How many can be asked for at once.
  std::size_t documents_in_reply() const {
    return std::max<std::size_t>(reply_bytes / largest(), 1);
  }

  /// Forgets those of more than a minute or two ago. Unlike the rest, for one thread at a time.
  void age(Clock::time_point now) {
    if (now - aged_ < std::chrono::minutes{1}) return;
    aged_ = now;
    earlier_largest_ = largest_.exchange(0);
  }

private:
  std::atomic<std::size_t> mean_ = 256;
  std::atomic<std::size_t> largest_ = 0;
  std::atomic<std::size_t> earlier_largest_ = 0;
  Clock::time_point aged_ = Clock::now();
};

}  // namespace riffle::store
