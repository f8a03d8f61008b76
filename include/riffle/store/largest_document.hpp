#pragma once

#include <atomic>
#include <cstddef>

#include "riffle/base/limits.hpp"

namespace riffle::store {

/// The size of the largest document that this server has read or written in a collection. For any
/// thread. MongoDB bounds a batch only by count, or at 16 MiB; the driver holds a batch up to three
/// times over, and keeps one buffer of that size for as long as the connection lasts.
class LargestDocument {
public:
  void note(std::size_t bytes) {
    for (auto known = bytes_.load(); known < bytes;) bytes_.compare_exchange_weak(known, bytes);
  }

  /// Until one has been noted, they are taken to be large.
  std::size_t bytes() const {
    const auto known = bytes_.load();
    return known == 0 ? mebibyte : known;
  }

private:
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace riffle::store
