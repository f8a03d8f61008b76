#pragma once

#include <string>
#include <string_view>

#include <boost/asio/ip/tcp.hpp>

namespace riffle::net {

using Endpoint = boost::asio::ip::tcp::endpoint;

/// Reads `HOST:PORT` or `[IPV6]:PORT`, looking up a name. Throws an Error that names `field`.
Endpoint resolve_address(std::string_view address, std::string_view field);

std::string address_text(const Endpoint& endpoint);

/// Whether only this machine can reach it.
bool is_loopback(const Endpoint& endpoint);

}  // namespace riffle::net
