#include "riffle/engine/watch/watcher.hpp"

namespace riffle::engine {

Watcher::Watcher(Feeds& feeds, WatchQuery query, runtime::Event& wake)
    : feeds_(feeds),
      wake_(wake),
      watch_(std::move(query), Clock::now()),
      feed_(feeds.join(watch_.collection())),
      changed_(std::in_place, feed_.changed, wake) {}

Watcher::~Watcher() {
  changed_.reset();
  feeds_.leave(watch_.collection());
}

Watch::Step Watcher::step(bool has_room, bool is_drained) {
  if (read_ && read_->future.is_ready()) finish_read();
  auto step =
      watch_.step(feeds_.log(), {Clock::now(), has_room, is_drained, feed_.live_position()});
  // Another watcher's read may have made this one's needless.
  if (read_ && (!step.needs_read || read_->after != watch_.position())) read_.reset();
  if (step.needs_read && !read_) start_read();
  return step;
}

void Watcher::start_read() {
  const auto priority =
      watch_.has_sent_line() ? runtime::Priority::long_running : runtime::Priority::quick;
  read_.emplace(feeds_.read(watch_.collection(), watch_.position(), priority, longest_silence_),
                watch_.position(), wake_);
}

void Watcher::finish_read() {
  if (const auto error = read_->future.error()) {
    if (Clock::now() - read_->began >= longest_silence_) longest_silence_ *= 2;
    watch_.on_read_failure(*error, Clock::now());
  } else {
    const auto batch = read_->future.get();
    watch_.on_read(batch, Clock::now());
    feeds_.add(batch);
  }
  read_.reset();
}

}  // namespace riffle::engine
