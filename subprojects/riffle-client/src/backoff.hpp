#pragma once

#include <chrono>
#include <optional>

#include "riffle/client/settings.hpp"

namespace riffle::client {

/// The pauses of one run of retries.
class Backoff {
public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds shortest{50};
  static constexpr std::chrono::milliseconds longest{2000};

  /// How long to wait before the next try, or nothing if there is to be none.
  std::optional<std::chrono::milliseconds> after(const Error& error, const Settings& settings,
                                                 Clock::time_point now);

private:
  std::optional<Clock::time_point> first_failure_;
  std::chrono::milliseconds ceiling_ = shortest;
};

}  // namespace riffle::client
