#include "riffle/net/address.hpp"

#include <boost/asio/io_context.hpp>
#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle::net {
namespace {

namespace ip = boost::asio::ip;

/// A socket that serves both families shows an IPv4 address inside an IPv6 one.
ip::address unmapped(const ip::address& address) {
  if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address;
  return ip::make_address_v4(ip::v4_mapped, address.to_v6());
}

}  // namespace

Endpoint resolve_address(std::string_view address, std::string_view field) {
  const auto colon = address.rfind(':');
  const auto port = address.substr(colon + 1);
  if (colon == std::string_view::npos || colon == 0 || !to_number<std::uint16_t>(port)) {
    throw bad_field(field, fmt::format("must be HOST:PORT, not {}", cite(address)));
  }
  std::string host{address.substr(0, colon)};
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  boost::asio::io_context context;
  boost::system::error_code error;
  const auto found = ip::tcp::resolver{context}.resolve(host, port, {}, error);
  if (!error) return *found.begin();
  throw bad_field(field, fmt::format("has the unknown host {}: {}", cite(host), error.message()));
}

std::string address_text(const Endpoint& endpoint) {
  const auto address = unmapped(endpoint.address());
  return address.is_v4() ? fmt::format("{}:{}", address.to_string(), endpoint.port())
                         : fmt::format("[{}]:{}", address.to_string(), endpoint.port());
}

bool is_loopback(const Endpoint& endpoint) { return unmapped(endpoint.address()).is_loopback(); }

}  // namespace riffle::net
