#pragma once

#include <list>
#include <string>

#include "riffle/net/connection.hpp"

namespace riffle::net {

/// Accepts connections on one address, and owns them until they end.
class Listener {
public:
  /// `address` is `HOST:PORT`. Throws if it cannot be listened on.
  Listener(const std::string& address, service::Service& service);

  asio::ip::tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  /// Ends after `drain`, once the last connection has.
  Task<> run();

  void drain();
  void close_stalled();

private:
  void admit(asio::ip::tcp::socket socket);
  void refuse(asio::ip::tcp::socket socket);

  service::Service& service_;
  asio::ip::tcp::acceptor acceptor_;
  std::list<Connection> connections_;
  service::Event connection_ended_;
};

}  // namespace riffle::net
