#include "riffle/service/follower.hpp"

#include <condition_variable>
#include <mutex>

#include <boost/asio/post.hpp>

#include "riffle/store/link.hpp"

namespace riffle::service {
namespace {

/// Held from when a delivery is posted until the reactor has run it.
class Turn {
public:
  bool take(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    return freed_.wait(lock, stop, [this] { return !std::exchange(is_taken_, true); });
  }

  void free() {
    const std::scoped_lock lock{mutex_};
    is_taken_ = false;
    freed_.notify_one();
  }

private:
  std::mutex mutex_;
  std::condition_variable_any freed_;
  bool is_taken_ = false;
};

}  // namespace

std::unique_ptr<Followers::Handle> Followers::start(Work work) {
  auto& entry = threads_.emplace_back();
  entry.thread = std::jthread{[this, &entry, work = std::move(work)](const std::stop_token& stop) {
    run(work, stop);
    entry.has_ended = true;
  }};
  return std::make_unique<Handle>(entry.thread.get_stop_source());
}

void Followers::run(const Work& work, const std::stop_token& stop) {
  const Deliver deliver = [this, stop, turn = std::make_shared<Turn>()](auto action) {
    if (!turn->take(stop)) return;
    asio::post(reactor_, [stop, turn, action = std::move(action)] {
      turn->free();
      if (!stop.stop_requested()) action();
    });
  };
  try {
    store::Link link{database_, Deadline::max(), stop};
    work.follow(link, deliver);
  } catch (const std::exception&) {
    deliver([failed = work.failed, failure = std::current_exception()] { failed(failure); });
  }
}

void Followers::reap() {
  threads_.remove_if([](const Thread& entry) { return entry.has_ended.load(); });
}

}  // namespace riffle::service
