#pragma once

#include <list>
#include <string>
#include <string_view>

#include "riffle/api/http_settings.hpp"
#include "riffle/api/quota_meter.hpp"
#include "riffle/api/tokens.hpp"
#include "riffle/base/budget.hpp"
#include "riffle/base/log.hpp"
#include "riffle/engine/engine.hpp"

namespace riffle::api {

class Client;

/// What all the clients of one server have in common. It is for the reactor's thread.
struct Service {
  Service(const asio::any_io_executor& executor, engine::Settings settings,
          http::ApiSettings api = {});

  /// Whether a client of this holder is to wait for its puts before it sends more.
  bool is_short_of_memory_for_puts(Holder holder) const;

  /// Housekeeping, for a few times a second.
  void sweep();

  /// One line for an operator.
  std::string status() const;

  /// Connected clients gain or lose what their tokens did. Returns the old tokens.
  Tokens replace_tokens(Tokens fresh);

  const Limits& limits() const { return engine.limits(); }

  engine::Engine engine;
  const http::ApiSettings http_api;
  Tokens tokens;
  QuotaMeter quotas;
  std::list<Client*> clients;
  log::Throttle slow_log;
  log::Throttle access_log;
  Budget input_memory;
  Budget output_memory;
  /// Streams need never end, so they may have only three quarters of a listener's connections.
  Budget line_streams{limits().connections * 3 / 4};
  Budget http_streams{limits().http_connections * 3 / 4};
  /// Unzips and parses large requests. It is one worker, so that only one is ever held in its
  /// parsed form uncounted, and apart from the engine's, so that it never waits for MongoDB.
  runtime::WorkerPool parser{engine.reactor, 1, input_memory};
};

std::string_view version();

/// `io_uring` or `epoll`.
std::string_view io_backend();

}  // namespace riffle::api
