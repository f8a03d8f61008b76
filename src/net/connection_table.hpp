#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>

#include "net/conversation.hpp"
#include "net/stream.hpp"

namespace riffle::net {

struct Connection {
  Connection(asio::ip::tcp::socket socket, const std::optional<Certificate>& certificate,
             const Protocol& protocol, api::Service& service)
      : stream(std::move(socket), certificate), conversation(protocol.start(stream, service)) {}

  Stream stream;
  std::unique_ptr<Conversation> conversation;
  bool is_admitted = true;
};

/// A bounded number of connections. When it is full, one that only waits for its peer gives way to
/// a new one, so that idle and slow peers cannot shut out the others. Between tokens, the one with
/// the most connections gives way first.
struct ConnectionTable {
  /// What a new connection can expect.
  struct Room {
    enum class When : std::uint8_t { now, soon, not_soon };

    When when = When::now;
    /// The connection that must be closed for it, if any.
    Connection* to_evict = nullptr;
  };

  /// For a connection of which nothing is known yet.
  Room find_room();
  /// For one that has found no room so, and has since shown a token. A busy connection may then
  /// have to give way too. There is room now, or not soon.
  Room find_room_for(Holder holder);

  std::size_t capacity = 0;
  /// It includes those that are closed, until their coroutines have ended.
  std::list<Connection> connections;
  /// Since when new connections have found only clients that were active a moment ago.
  std::optional<Clock::time_point> waiting_since;
};

}  // namespace riffle::net
