#include "riffle/service/follower.hpp"

#include "riffle/service/hand_over.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::service {

std::unique_ptr<Followers::Handle> Followers::start(Work work) {
  auto& entry = threads_.emplace_back();
  entry.thread = std::jthread{[this, &entry, work = std::move(work)](const std::stop_token& stop) {
    run(work, stop);
    entry.has_ended = true;
  }};
  return std::make_unique<Handle>(entry.thread.get_stop_source());
}

void Followers::run(const Work& work, const std::stop_token& stop) {
  const Deliver deliver = [this, &stop](std::function<void()> action) {
    auto unless_stopped = [stop, action = std::move(action)] {
      if (!stop.stop_requested()) action();
    };
    hand_over(reactor_, std::move(unless_stopped), stop);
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
