#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/net/conversation.hpp"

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
  bool is_drained() const { return accepting_ == 0 && connections_.empty() && refused_.empty(); }
  /// Closes the connections whose peers have stalled or gone, or that have lingered enough.
  void sweep();

private:
  struct Connection {
    Connection(asio::ip::tcp::socket socket, const Listener& listener);

    Stream stream;
    std::unique_ptr<Conversation> conversation;
  };

  Task<> accept(asio::ip::tcp::acceptor& acceptor);
  void admit(asio::ip::tcp::socket socket);
  void refuse(asio::ip::tcp::socket socket, std::string_view reason);
  void refuse_over_tls(asio::ip::tcp::socket socket, std::string refusal);
  bool is_stalled(const Stream& stream) const;
  Task<> converse(Connection& connection);
  std::size_t connection_limit() const { return service_.limits().*protocol_.connections; }

  const Protocol& protocol_;
  std::vector<asio::ip::tcp::acceptor> acceptors_;
  const std::optional<Certificate>& certificate_;
  api::Service& service_;
  std::size_t accepting_ = 0;
  std::list<Connection> connections_;
  /// TLS clients that are being told that there is no room.
  std::list<Stream> refused_;
};

}  // namespace riffle::net
