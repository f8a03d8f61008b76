#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>

#include "riffle/net/conversation.hpp"

namespace riffle::net {

struct Connection {
  Connection(asio::ip::tcp::socket socket, const std::optional<Certificate>& certificate,
             const Protocol& protocol, api::Service& service)
      : stream(std::move(socket), certificate), conversation(protocol.start(stream, service)) {}

  Stream stream;
  std::unique_ptr<Conversation> conversation;
};

/// A bounded number of connections. When it is full, one that only waits for its peer gives way to
/// a new one, so that idle and slow peers cannot shut out the others.
struct ConnectionTable {
  /// What a new connection can expect.
  struct Room {
    enum class When : std::uint8_t { now, soon, not_soon };

    When when = When::now;
    /// The connection that must be closed for it, if any.
    Connection* victim = nullptr;
  };

  Room find_room();

  std::size_t capacity = 0;
  /// It includes those that are closed, until their coroutines have ended.
  std::list<Connection> connections;
  /// Since when new connections have found only clients that were active a moment ago.
  std::optional<Clock::time_point> waiting_since;
};

}  // namespace riffle::net
