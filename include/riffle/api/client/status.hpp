#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "riffle/api/client/outbox.hpp"
#include "riffle/api/client/tokens.hpp"
#include "riffle/api/client/transport.hpp"

namespace riffle::api {

/// How an op is answered.
enum class Answer : std::uint8_t {
  /// With one reply, before the next request starts.
  single,
  /// With one reply, while further such requests start. Their sender may well leave without it.
  pipelined,
  /// With many lines, for as long as the client likes. It is not slow for taking long.
  stream,
};

/// A request that is not yet answered.
struct Activity {
  /// From the table of ops or of routes. Empty for a request that names neither.
  std::string_view op;
  Answer answer = Answer::single;
  Clock::time_point since;
};

/// What the rest of the server may know of one connected client.
struct ClientStatus {
  std::uint64_t number = 0;
  std::string_view protocol;
  const Transport& transport;
  const Outbox& outbox;
  std::shared_ptr<const Grant> grant;
  Instant connected = wall_time();
  std::uint64_t requests = 0;
  Clock::time_point last_request = Clock::now();
  /// The request whose handler is running.
  std::optional<Activity> running;
  /// The oldest of the pipelined requests whose replies are still to come.
  std::optional<Activity> oldest_pipelined;

  /// The oldest request that is not yet answered.
  const std::optional<Activity>& activity() const {
    return oldest_pipelined ? oldest_pipelined : running;
  }
};

}  // namespace riffle::api
