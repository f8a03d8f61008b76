#pragma once

#include <optional>
#include <string>

#include "riffle/engine/committer.hpp"
#include "riffle/engine/counters.hpp"
#include "riffle/engine/cursor_table.hpp"
#include "riffle/engine/feed.hpp"
#include "riffle/engine/fleet_tables.hpp"
#include "riffle/engine/settings.hpp"
#include "riffle/engine/watcher.hpp"

namespace riffle::engine {

/// What a server keeps between requests. It is for the reactor's thread.
struct Engine {
  Engine(const asio::any_io_executor& executor, Settings given);

  /// Housekeeping, for a few times a second.
  void sweep();

  /// Whether no thread is waiting for MongoDB.
  bool is_idle() const;

  /// Tells the feed of something that this server has done, before that is answered.
  void publish(const std::string& collection, std::span<const store::Change> changes) {
    feed.publish_own(*collections.open(collection), changes, Clock::now());
  }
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
  Maintenance maintenance;
  runtime::WorkerPool workers;
  Collections collections;
  CursorTable cursors;
  runtime::Broadcast cursor_released;
  ReadAhead read_ahead;
  FleetTables fleet;
  ChangeLog change_log;
  Feed feed;
  Committer committer;
  Watchers watchers;
};

}  // namespace riffle::engine
