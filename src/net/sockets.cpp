#include "riffle/net/sockets.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/net/systemd.hpp"

namespace riffle::net {
namespace {

Socket adopt(const systemd::Inherited& inherited) {
  Socket socket{.is_http = inherited.name == "http", .descriptor = inherited.descriptor};
  auto size = static_cast<socklen_t>(socket.endpoint.capacity());
  if (getsockname(inherited.descriptor, socket.endpoint.data(), &size) != 0) {
    throw std::system_error{errno, std::system_category(), "an inherited socket has no address"};
  }
  return socket;
}

void check_guarded(const Socket& socket, const ServerSettings& settings) {
  if (is_loopback(socket.endpoint) || !settings.tokens.empty() || settings.insecure) return;
  throw Error{
      Code::bad_request,
      fmt::format("{}{} can be reached from other machines; give --tokens FILE, or "
                  "--insecure to let anyone there read, write and delete",
                  socket.descriptor ? "the inherited socket " : "", address_text(socket.endpoint))};
}

}  // namespace

std::vector<Socket> plan_sockets(const ServerSettings& settings) {
  std::vector<Socket> sockets;
  std::ranges::transform(systemd::inherited_sockets(), std::back_inserter(sockets), adopt);
  if (std::ranges::all_of(sockets, &Socket::is_http)) {
    sockets.push_back({.endpoint = resolve_address(settings.listen, "listen")});
  }
  if (std::ranges::none_of(sockets, &Socket::is_http) && !settings.http.empty()) {
    sockets.push_back({.endpoint = resolve_address(settings.http, "http"), .is_http = true});
  }
  for (const auto& socket : sockets) check_guarded(socket, settings);
  return sockets;
}

boost::asio::ip::tcp::acceptor listen_on(const Socket& socket,
                                         const boost::asio::any_io_executor& reactor) {
  try {
    if (socket.descriptor) return {reactor, socket.endpoint.protocol(), *socket.descriptor};
    return {reactor, socket.endpoint};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error{fmt::format("cannot listen on {}: {}", address_text(socket.endpoint),
                                         error.code().message())};
  }
}

}  // namespace riffle::net
