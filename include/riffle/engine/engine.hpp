#pragma once

#include <optional>
#include <string>

#include "riffle/engine/changes/change_streams.hpp"
#include "riffle/engine/cursor_table.hpp"
#include "riffle/engine/latest/cache_streams.hpp"
#include "riffle/engine/metrics/counters.hpp"
#include "riffle/engine/put/committer.hpp"
#include "riffle/engine/read_ahead.hpp"
#include "riffle/engine/settings.hpp"
#include "riffle/engine/summary/followers.hpp"
#include "riffle/engine/watch/feed.hpp"
#include "riffle/runtime/turnstile.hpp"

namespace riffle::engine {

/// What a server keeps between requests. It is for the reactor's thread.
struct Engine {
  Engine(const asio::any_io_executor& executor, Settings given);

  /// Housekeeping, for a few times a second.
  void sweep();

  /// Whether no thread is waiting for MongoDB.
  bool is_idle() const;

  const Limits& limits() const { return settings.limits; }

  const Settings settings;
  const asio::any_io_executor reactor;
  store::Store store;
  Counters counters;
  /// The last version that MongoDB gave.
  std::optional<std::string> mongo_version;
  bool is_stopping = false;

  Budget result_memory;
  /// Here, because a put counts against it until the last worker has let go of the put.
  Budget write_memory;
  /// Before the workers, whose jobs use it.
  Followers followers;
  runtime::WorkerPool workers;

  ChangeBus changes;
  ChangeStreams streams;
  Committer committer;
  CursorTable cursors;
  runtime::Broadcast cursor_released;
  ReadAhead read_ahead;
  LatestCache latest_cache;
  CacheStreams cache_streams;
  Feeds feeds;
  /// For the watches that search reports for `fields` or `where`.
  runtime::Turnstile searching_watches;
};

}  // namespace riffle::engine
