#include "backoff.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace riffle::client {

std::optional<std::chrono::milliseconds> Backoff::after(const Error& error,
                                                        const Settings& settings,
                                                        Clock::time_point now) {
  using std::chrono::milliseconds;
  const auto spent = floor<milliseconds>(now - first_failure_.value_or(now));
  if (!error.retry() || spent >= settings.retry_for) return std::nullopt;
  if (!first_failure_) {
    first_failure_ = now;
    if (settings.on_retry) settings.on_retry(error);
  }
  // At random, so that the clients of a restarted server don't all come back at once.
  const auto ceiling = std::exchange(ceiling_, std::min(2 * ceiling_, longest)).count();
  std::random_device entropy;
  const milliseconds pause{std::uniform_int_distribution{ceiling / 2, ceiling}(entropy)};
  return std::min(pause, settings.retry_for - spent);
}

}  // namespace riffle::client
