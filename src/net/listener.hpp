#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "net/connection_table.hpp"

namespace riffle::net {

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
  using Entry = std::list<Connection>::iterator;

  Task<> accept(asio::ip::tcp::acceptor& acceptor);
  /// Admits or refuses the socket. Returns false, and leaves it as it is, if it has to wait.
  bool place(asio::ip::tcp::socket& socket);
  /// Moves a connection that was turned away to the admitted ones, if its token has a claim.
  bool admit(Entry connection);
  Entry add(ConnectionTable& table, Connection* to_evict, asio::ip::tcp::socket socket);
  void start_conversation(Entry connection);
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
