#pragma once

#include <optional>

#include "riffle/engine/watch/feed.hpp"
#include "riffle/engine/watch/watch.hpp"

namespace riffle::engine {

/// A Watch, joined to its collection's feed. It starts and cancels the reads that the watch needs.
class Watcher {
public:
  /// `wake` is notified whenever another step is due early. Throws `overloaded`.
  Watcher(Feeds& feeds, WatchQuery query, runtime::Event& wake);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  /// The arguments are those of Watch::Conditions.
  Watch::Step step(bool has_room, bool is_drained);

  const Watch& watch() const { return watch_; }

private:
  struct Read {
    Read(runtime::Future<store::ChangeBatch> started, std::optional<store::ResumeToken> from,
         runtime::Event& wake)
        : future(std::move(started)), after(std::move(from)), ready(future.ready(), wake) {}

    runtime::Future<store::ChangeBatch> future;
    std::optional<store::ResumeToken> after;
    runtime::Broadcast::Subscription ready;
    Clock::time_point began = Clock::now();
  };

  void finish_read();
  void start_read();

  Feeds& feeds_;
  runtime::Event& wake_;
  Watch watch_;
  Feeds::Feed& feed_;
  std::optional<runtime::Broadcast::Subscription> changed_;
  std::optional<Read> read_;
  /// How long a read waits for MongoDB to say anything. A silence may also be a long search through
  /// other collections' history, so this doubles each time that a read has reached it.
  Duration longest_silence_ = std::chrono::seconds{5};
};

}  // namespace riffle::engine
