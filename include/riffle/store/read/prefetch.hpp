#pragma once

#include <cstddef>
#include <future>
#include <thread>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// Fetches a reader's batch on a thread of its own, while the job works on the batch before. It
/// borrows the connection of `link`, which must send nothing for as long as the prefetch lives.
class Prefetch {
public:
  Prefetch(Link& link, RangeReader reader, std::size_t batch);

  /// Waits for the reader, which then holds its batch. Throws whatever the fetch threw.
  RangeReader take();

private:
  JobContext& job_;
  std::future<RangeReader> fetched_;
  std::jthread thread_;
};

}  // namespace riffle::store
