#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace riffle::store {

/// A few threads on which jobs have MongoDB work beside them. Nobody waits for one: a job that
/// finds none free makes its call itself. Any thread may use them.
class SideThreads {
public:
  static constexpr std::size_t count = 4;

  SideThreads();

  /// Whether a thread was free. If so, one call of `run` must follow.
  bool try_reserve();
  /// The task must call `release`.
  void run(std::function<void()> task);
  void release();

  bool is_idle() const;

private:
  std::function<void()> next_task(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::function<void()>> tasks_;
  std::size_t reserved_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::store
