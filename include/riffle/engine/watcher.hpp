#pragma once

#include <memory>
#include <optional>

#include "riffle/engine/feed.hpp"
#include "riffle/engine/watch.hpp"
#include "riffle/runtime/event.hpp"
#include "riffle/runtime/waiter.hpp"
#include "riffle/runtime/worker_pool.hpp"

namespace riffle::engine {

/// What all watchers have in common. The feed adds the present to the log. Reads on threads of
/// their own add what watchers have missed, so that no watcher occupies a worker.
struct Watchers {
  Watchers(const asio::any_io_executor& reactor, store::Store& given_store, Feed& given_feed,
           ChangeLog& given_log, Budget& result_memory);

  store::Store& store;
  Feed& feed;
  ChangeLog& log;
  runtime::WorkerPool readers;
  /// For the watches that search reports for `fields` or `where`.
  runtime::Turnstile searching;
  /// One for each watcher.
  Budget places;
};

/// A Watch at work. It starts and cancels the reads that the watch needs.
class Watcher {
public:
  /// The waiter's event is notified whenever another step is due early. Throws `overloaded`.
  Watcher(Watchers& all, std::shared_ptr<OpenCollection> collection, WatchQuery query,
          runtime::Waiter& waiter);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  /// The arguments are those of Watch::Conditions.
  Watch::Action step(bool has_room, bool is_drained);
  Watch& watch() { return watch_; }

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

  Watchers& all_;
  std::shared_ptr<OpenCollection> collection_;
  runtime::Event& wake_;
  runtime::Place place_;
  Watch watch_;
  runtime::Broadcast::Subscription changed_;
  std::optional<Read> read_;
  /// How long a read waits for MongoDB to say anything. A silence may also be a long search through
  /// other collections' history, so this doubles each time that a read has reached it.
  Duration longest_silence_ = std::chrono::seconds{5};
};

}  // namespace riffle::engine
