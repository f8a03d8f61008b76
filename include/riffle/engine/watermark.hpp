#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "riffle/base/time.hpp"

namespace riffle::engine {

/// Tells by which moment every write is known to have been read, from how far a reader has come.
///
/// MongoDB is asked now and then for the cluster time of its newest write. A reader that has come
/// so far is current as of the moment of asking. So one that is held up, as by a lagging majority,
/// is never taken for one that has nothing to read.
class Watermark {
public:
  void note(Clock::time_point asked, std::uint64_t newest_write) {
    if (samples_.size() == most_samples) samples_.pop_front();
    samples_.push_back({asked, newest_write});
  }

  /// The start of the clock if no such moment is known.
  Clock::time_point current_at(std::uint64_t read_up_to) const {
    const auto is_read = [read_up_to](const Sample& sample) {
      return sample.newest_write <= read_up_to;
    };
    const auto last = std::ranges::find_if(samples_.rbegin(), samples_.rend(), is_read);
    return last == samples_.rend() ? Clock::time_point{} : last->asked;
  }

private:
  struct Sample {
    Clock::time_point asked;
    std::uint64_t newest_write = 0;
  };

  static constexpr std::size_t most_samples = 10'000;

  std::deque<Sample> samples_;
};

}  // namespace riffle::engine
