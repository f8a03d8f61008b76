#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>

#include "riffle/base/time.hpp"

namespace riffle {

/// Gives times of arrival to reports that have no time of their own. Those of one node are a
/// millisecond apart at least, so that they keep their order and equal ones are all stored.
class ArrivalClock {
public:
  Instant time_for(const std::string& node, Instant now) {
    if (now > latest_) last_times_.clear();
    auto [entry, is_new] = last_times_.try_emplace(node, now);
    auto& time = entry->second;
    if (!is_new) time = std::max(now, time + Duration{1});
    latest_ = std::max(latest_, time);
    return time;
  }

private:
  std::unordered_map<std::string, Instant> last_times_;
  Instant latest_;
};

}  // namespace riffle
