#include "net/sockets.hpp"

#include <algorithm>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <fmt/core.h>

#include "net/systemd.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time.hpp"

namespace riffle::net {
namespace {

namespace ip = boost::asio::ip;

/// A socket that serves both families shows an IPv4 address inside an IPv6 one.
ip::address unmapped(const ip::address& address) {
  if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address;
  return ip::make_address_v4(ip::v4_mapped, address.to_v6());
}

Socket adopt(const systemd::Inherited& inherited) {
  Socket socket{.is_http = inherited.name == "http", .descriptor = inherited.descriptor};
  auto size = static_cast<socklen_t>(socket.endpoint.capacity());
  if (getsockname(inherited.descriptor, socket.endpoint.data(), &size) != 0) {
    throw std::system_error{errno, std::system_category(), "an inherited socket has no address"};
  }
  return socket;
}

void check_not_exposed(const Socket& socket, const ServerSettings& settings) {
  if (is_loopback(socket.endpoint) || !settings.tokens.empty() || settings.insecure) return;
  throw Error{
      Code::bad_request,
      fmt::format("{}{} can be reached from other machines; give --tokens FILE, or "
                  "--insecure to let anyone there read, write and delete",
                  socket.descriptor ? "the inherited socket " : "", address_text(socket.endpoint))};
}

/// The kernel closes a killed server's io_uring, and with it the socket, a moment after its exit.
boost::asio::ip::tcp::acceptor bind_with_retries(const Socket& socket,
                                                 const boost::asio::any_io_executor& reactor) {
  const auto give_up = Clock::now() + std::chrono::seconds{1};
  while (true) {
    try {
      return {reactor, socket.endpoint};
    } catch (const boost::system::system_error& error) {
      if (error.code() != boost::asio::error::address_in_use || Clock::now() > give_up) throw;
    }
    std::this_thread::sleep_for(Duration{20});
  }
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

std::vector<Socket> plan_sockets(const ServerSettings& settings) {
  std::vector<Socket> sockets;
  std::ranges::transform(systemd::inherited_sockets(), std::back_inserter(sockets), adopt);
  if (std::ranges::all_of(sockets, &Socket::is_http)) {
    sockets.push_back({.endpoint = resolve_address(settings.listen, "listen")});
  }
  if (std::ranges::none_of(sockets, &Socket::is_http) && !settings.http.empty()) {
    sockets.push_back({.endpoint = resolve_address(settings.http, "http"), .is_http = true});
  }
  if (settings.http_api.is_on && std::ranges::none_of(sockets, &Socket::is_http)) {
    throw bad_field("http-api", "needs --http HOST:PORT too, which says where to serve it");
  }
  for (const auto& socket : sockets) check_not_exposed(socket, settings);
  return sockets;
}

boost::asio::ip::tcp::acceptor listen_on(const Socket& socket,
                                         const boost::asio::any_io_executor& reactor) {
  try {
    if (socket.descriptor) return {reactor, socket.endpoint.protocol(), *socket.descriptor};
    return bind_with_retries(socket, reactor);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error{fmt::format("cannot listen on {}: {}", address_text(socket.endpoint),
                                         error.code().message())};
  }
}

}  // namespace riffle::net
