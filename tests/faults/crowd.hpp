#pragma once

#include <functional>
#include <future>
#include <stop_token>
#include <vector>

namespace riffle::testing {

/// Clients that keep at it, each on its own thread. Catch2's checks are for one thread, so they
/// throw instead.
class Crowd {
public:
  using Routine = std::function<void(int member, const std::stop_token& stop)>;

  Crowd(int size, const Routine& routine);
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd() { stop_.request_stop(); }

  /// Stops them, waits for them, and throws what any of them threw.
  void finish();

private:
  std::stop_source stop_;
  std::vector<std::future<void>> members_;
};

}  // namespace riffle::testing
