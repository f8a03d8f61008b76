#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "riffle/base/budget.hpp"
#include "riffle/base/log.hpp"
#include "riffle/model/cursor_table.hpp"
#include "riffle/service/batcher.hpp"
#include "riffle/service/cache_streams.hpp"
#include "riffle/service/counters.hpp"
#include "riffle/service/feed.hpp"
#include "riffle/service/read_ahead.hpp"
#include "riffle/service/settings.hpp"
#include "riffle/service/shared_turn.hpp"
#include "riffle/service/tokens.hpp"
#include "riffle/service/worker_pool.hpp"

namespace riffle::service {

class Client;

/// All that the connections of one server share. For the reactor's thread.
struct Service {
  Service(const asio::any_io_executor& executor, Settings given);
  ~Service();

  /// Housekeeping, for a few times a second.
  void sweep();
  /// Whether no thread is waiting for MongoDB.
  bool is_idle() const;

  bool is_short_of_memory_for_puts() const;

  /// One line for an operator.
  std::string status() const;
  /// Connected clients gain or lose what their tokens did.
  void replace_tokens(Tokens fresh);

  const Limits& limits() const { return settings.limits; }

  const Settings settings;
  const asio::any_io_executor reactor;
  const std::unique_ptr<store::Database> database;
  Tokens tokens;
  std::list<Client*> clients;
  log::Throttle slow_log;
  log::Throttle access_log;
  Counters counters;
  Budget input_memory;
  Budget output_memory;
  CursorTable cursors;
  Broadcast cursor_released;
  /// For `fields` and `where` on the rows that are in memory.
  SharedTurn path_searches;
  WorkerPool workers;
  ReadAhead read_ahead;
  Batcher batcher;
  LatestCache latest_cache;
  Followers followers;
  CacheStreams cache_streams;
  Feeds feeds;
  /// For watchers that are starting or behind, so that they never occupy `workers`.
  WorkerPool watch_readers;
  /// The last version that MongoDB gave.
  std::optional<std::string> mongo_version;
  bool is_stopping = false;
};

std::string_view version();
/// `io_uring` or `epoll`.
std::string_view io_backend();

}  // namespace riffle::service
