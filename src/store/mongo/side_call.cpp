#include "riffle/store/mongo/side_call.hpp"

namespace riffle::store {

SideThreads::SideThreads() {
  while (threads_.size() < count) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      while (const auto task = next_task(stop)) task();
    });
  }
}

bool SideThreads::try_run(std::function<void()> task) {
  {
    const std::scoped_lock lock{mutex_};
    if (reserved_ == count) return false;
    ++reserved_;
    tasks_.push_back(std::move(task));
  }
  has_task_.notify_one();
  return true;
}

void SideThreads::release() {
  const std::scoped_lock lock{mutex_};
  --reserved_;
}

bool SideThreads::is_idle() const {
  const std::scoped_lock lock{mutex_};
  return reserved_ == 0;
}

/// Empty once `stop` is requested.
std::function<void()> SideThreads::next_task(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  if (!has_task_.wait(lock, stop, [this] { return !tasks_.empty(); })) return {};
  auto task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

}  // namespace riffle::store
