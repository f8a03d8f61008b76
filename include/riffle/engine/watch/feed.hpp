#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "riffle/engine/changes/change_streams.hpp"
#include "riffle/engine/watch/change_log.hpp"
#include "riffle/runtime/worker_pool.hpp"

namespace riffle::engine {

/// Fills the change log for the watchers of all collections, in two ways. A collection's live
/// stream adds the present. Reads on threads of their own add what watchers have missed, so that no
/// watcher occupies a worker.
class Feeds {
public:
  /// What one collection's watchers have in common.
  struct Feed {
    std::size_t watchers = 0;
    /// Notified when the log may have gained reports, or the live stream has ended.
    runtime::Broadcast changed;
    std::unique_ptr<ChangeStreams::Subscription> live;

    bool is_live() const { return live && !live->has_ended(); }
    const store::ResumeToken* live_position() const;
  };

  Feeds(asio::any_io_executor reactor, store::Store& store, ChangeStreams& streams,
        Budget& result_memory);

  /// Counts a watcher until it leaves. Throws `overloaded` if there are too many.
  Feed& join(const std::string& collection);
  void leave(const std::string& collection);

  /// Reads what follows a place, or finds the present.
  runtime::Future<store::ChangeBatch> read(const std::string& collection,
                                           std::optional<store::ResumeToken> after,
                                           runtime::Priority priority, Duration longest_silence);

  /// Takes the result of a `read`. If that has reached the present, the live stream goes on from
  /// it, unless too many collections have one.
  void add(const store::ChangeBatch& batch);

  const ChangeLog& log() const { return log_; }
  std::size_t watchers() const { return watchers_; }
  std::size_t live_streams() const;
  bool is_idle() const { return readers_.load().busy == 0; }

private:
  const Limits& limits() const { return store_.database.limits(); }
  void follow(Feed& feed, const store::ChangeBatch& from);

  store::Store& store_;
  ChangeStreams& streams_;
  runtime::WorkerPool readers_;
  ChangeLog log_;
  std::map<std::string, Feed> feeds_;
  std::size_t watchers_ = 0;
};

}  // namespace riffle::engine
