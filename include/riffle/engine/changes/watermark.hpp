#pragma once

#include <cstdint>

#include "riffle/base/time.hpp"

namespace riffle::engine {

/// The last moment by which a change stream is known to have reported every write.
///
/// Each reply tells the cluster time of MongoDB's newest write. Once the stream has read that far,
/// it is current as of the moment when that reply was asked for. So a stream that is held up, as by
/// a lagging majority, is never taken for a quiet one.
class Watermark {
public:
  struct Reply {
    Clock::time_point asked;
    std::uint64_t newest_write = 0;
    std::uint64_t read_up_to = 0;
  };

  void observe(const Reply& reply) {
    const bool is_caught_up = reply.read_up_to >= reply.newest_write;
    const bool has_reached_awaited = reply.read_up_to >= awaited_.newest_write;
    if (!is_caught_up && !has_reached_awaited) return;
    current_at_ = is_caught_up ? reply.asked : awaited_.asked;
    awaited_ = reply;
  }

  Clock::time_point current_at() const { return current_at_; }

private:
  /// The oldest reply whose newest write the stream may not have reached.
  Reply awaited_;
  Clock::time_point current_at_;
};

}  // namespace riffle::engine
