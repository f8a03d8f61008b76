#pragma once

#include <optional>
#include <vector>

#include "riffle/net/address.hpp"
#include "riffle/net/server.hpp"

namespace riffle::net {

/// A place to listen.
struct Socket {
  Endpoint endpoint;
  bool is_http = false;
  /// Set if systemd has opened it already.
  std::optional<int> descriptor;
};

/// The sockets that were inherited, and the settings' address for a protocol that has none.
/// Throws an Error if one would leave the server open to other machines unawares.
std::vector<Socket> plan_sockets(const ServerSettings& settings);

boost::asio::ip::tcp::acceptor listen_on(const Socket& socket,
                                         const boost::asio::any_io_executor& reactor);

}  // namespace riffle::net
