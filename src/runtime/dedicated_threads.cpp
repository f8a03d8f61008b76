#include "riffle/runtime/dedicated_threads.hpp"

#include <condition_variable>
#include <mutex>

#include <boost/asio/post.hpp>

namespace riffle::runtime {

std::unique_ptr<DedicatedThreads::Handle> DedicatedThreads::start(Work work, OnFailure on_failure) {
  std::list<Thread> started(1);
  auto& entry = started.front();
  entry.thread = std::jthread{[this, &entry, work = std::move(work),
                               on_failure = std::move(on_failure)](const std::stop_token& stop) {
    run(work, on_failure, stop);
    entry.has_ended = true;
  }};
  threads_.splice(threads_.end(), started);
  return std::make_unique<Handle>(entry.thread.get_stop_source());
}

void DedicatedThreads::run(const Work& work, const OnFailure& on_failure,
                           const std::stop_token& stop) {
  const Deliver deliver = [this, &stop](std::function<void()> action) {
    auto unless_stopped = [stop, action = std::move(action)] {
      if (!stop.stop_requested()) action();
    };
    hand_over(reactor_, std::move(unless_stopped), stop);
  };
  try {
    JobContext context{Deadline::max(), stop};
    work(context, deliver);
  } catch (const std::exception&) {
    deliver([on_failure, error = current_error()] { on_failure(error); });
  }
}

void DedicatedThreads::reap() {
  threads_.remove_if([](const Thread& entry) { return entry.has_ended.load(); });
}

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
