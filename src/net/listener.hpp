#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "net/conversation.hpp"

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
    Connection* to_evict = nullptr;
  };

  Room find_room();

  std::size_t capacity = 0;
  /// It includes those that are closed, until their coroutines have ended.
  std::list<Connection> connections;
  /// Since when new connections have found only clients that were active a moment ago.
  std::optional<Clock::time_point> waiting_since;
};

/// Accepts one protocol's connections on any number of sockets, and owns them until they end.
class Listener {
public:
  /// Each new connection uses what `certificate` holds at that time.
  Listener(const Protocol& protocol, std::vector<asio::ip::tcp::acceptor> acceptors,
           const std::optional<Certificate>& certificate, api::Service& service);

  void start();
  /// Stops accepting, and has each connection answer what it has received.
  void drain();
  /// Whether the last connection has ended, after `drain`.
  bool is_drained() const {
    return accepting_ == 0 && admitted_.connections.empty() && refused_.connections.empty();
  }
  /// Closes the connections whose peers have stalled or gone, or that have lingered enough.
  void sweep();

private:
  Task<> accept(asio::ip::tcp::acceptor& acceptor);
  /// Admits or refuses the socket. Returns false, and leaves it as it is, if it has to wait.
  bool place(asio::ip::tcp::socket& socket);
  void add(ConnectionTable& table, Connection* to_evict, asio::ip::tcp::socket socket,
           const std::optional<Error>& refusal = {});
  void evict(Connection& connection);
  /// Logs the reason, and makes it an error.
  Error note_limit(std::string_view reason);
  void refuse_at_once(asio::ip::tcp::socket socket);
  void sweep(Connection& connection);
  Task<> converse(Connection& connection);

  const Protocol& protocol_;
  std::vector<asio::ip::tcp::acceptor> acceptors_;
  const std::optional<Certificate>& certificate_;
  api::Service& service_;
  std::size_t accepting_ = 0;
  ConnectionTable admitted_;
  /// Those that are being told that there is no room.
  ConnectionTable refused_;
};

}  // namespace riffle::net
