#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/asio/ip/tcp.hpp>

#include "riffle/net/server.hpp"

namespace riffle::net {

using Endpoint = boost::asio::ip::tcp::endpoint;

/// Reads `HOST:PORT` or `[IPV6]:PORT`, looking up a name. Throws an Error that names `field`.
Endpoint resolve_address(std::string_view address, std::string_view field);

std::string address_text(const Endpoint& endpoint);

/// Whether only this machine can reach it.
bool is_loopback(const Endpoint& endpoint);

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
