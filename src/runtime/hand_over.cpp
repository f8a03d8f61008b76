#include "riffle/runtime/hand_over.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>

#include <boost/asio/post.hpp>

namespace riffle::runtime {

void hand_over(const asio::any_io_executor& reactor, std::function<void()> action,
               const std::stop_token& stop) {
  struct Progress {
    std::mutex mutex;
    std::condition_variable_any changed;
    bool has_run = false;
  };
  const auto progress = std::make_shared<Progress>();
  asio::post(reactor, [progress, action = std::move(action)] {
    action();
    const std::scoped_lock lock{progress->mutex};
    progress->has_run = true;
    progress->changed.notify_one();
  });
  std::unique_lock lock{progress->mutex};
  progress->changed.wait(lock, stop, [&] { return progress->has_run; });
}

}  // namespace riffle::runtime
