#pragma once

#include <cstdint>
#include <deque>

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
    if (awaited_.size() == most_awaited) awaited_.pop_back();
    awaited_.push_back(reply);
    while (!awaited_.empty() && reply.read_up_to >= awaited_.front().newest_write) {
      current_at_ = awaited_.front().asked;
      awaited_.pop_front();
    }
  }

  Clock::time_point current_at() const { return current_at_; }

private:
  static constexpr std::size_t most_awaited = 1'000;

  /// The replies whose newest write the stream has not reached, the oldest first.
  std::deque<Reply> awaited_;
  Clock::time_point current_at_;
};

}  // namespace riffle::engine
