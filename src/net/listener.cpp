#include "riffle/net/listener.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <fmt/core.h>

#include "riffle/base/log.hpp"
#include "riffle/service/reply.hpp"

namespace riffle::net {
namespace {

using asio::ip::tcp;

constexpr Duration pause_after_failed_accept{100};

tcp::acceptor listen_on(const std::string& address, const asio::any_io_executor& reactor) {
  const auto colon = address.rfind(':');
  if (colon == std::string::npos || !to_number<std::uint16_t>(address.substr(colon + 1))) {
    throw bad_field("listen", fmt::format("must be HOST:PORT, not {}", cite(address)));
  }
  auto host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  try {
    const auto found = tcp::resolver{reactor}.resolve(host, address.substr(colon + 1));
    return {reactor, *found.begin()};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error{
        fmt::format("cannot listen on {}: {}", address, error.code().message())};
  }
}

}  // namespace

Listener::Listener(const std::string& address, service::Service& service)
    : service_(service),
      acceptor_(listen_on(address, service.reactor)),
      connection_ended_(service.reactor) {}

Task<> Listener::run() {
  while (acceptor_.is_open()) {
    auto [error, socket] = co_await acceptor_.async_accept(asio::as_tuple(asio::deferred));
    if (!error) {
      const bool has_room = connections_.size() < service_.limits().connections;
      has_room ? admit(std::move(socket)) : refuse(std::move(socket));
    } else if (acceptor_.is_open()) {
      log::warning("cannot accept a connection: {}", error.message());
      co_await connection_ended_.wait(Clock::now() + pause_after_failed_accept);
    }
  }
  while (!connections_.empty()) co_await connection_ended_.wait();
}

void Listener::admit(tcp::socket socket) {
  const auto connection = connections_.emplace(connections_.end(), std::move(socket), service_);
  if (!acceptor_.is_open()) connection->drain();
  asio::co_spawn(service_.reactor, connection->run(), [this, connection](const auto& failure) {
    if (failure) log::error("a connection failed: {}", error_in(failure)->what());
    connections_.erase(connection);
    connection_ended_.notify();
  });
}

// A new socket has room for one short line, so this does not block.
void Listener::refuse(tcp::socket socket) {
  ++service_.counters.refused_connections;
  const auto line = service::error_line(
      {}, {Code::overloaded,
           fmt::format("the limit of {} connections is reached", service_.limits().connections)});
  boost::system::error_code already_gone;
  socket.write_some(asio::buffer(line), already_gone);
  std::ignore = socket.shutdown(tcp::socket::shutdown_send, already_gone);
}

void Listener::drain() {
  acceptor_.close();
  for (auto& connection : connections_) connection.drain();
}

void Listener::close_stalled() {
  const auto too_long_ago = Clock::now() - service_.limits().stall;
  for (auto& connection : connections_) {
    if (const auto since = connection.stalled_since(); since && *since < too_long_ago) {
      ++service_.counters.stalled_connections;
      connection.close();
    }
  }
}

}  // namespace riffle::net
