#include "riffle/net/listener.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <fmt/core.h>

#include "riffle/base/log.hpp"

namespace riffle::net {
namespace {

using asio::ip::tcp;

constexpr Duration pause_after_failed_accept{100};

}  // namespace

Listener::Connection::Connection(tcp::socket socket, const Listener& listener)
    : stream(std::move(socket), listener.certificate_),
      conversation(listener.protocol_.start(stream, listener.service_)) {}

Listener::Listener(const Protocol& protocol, std::vector<tcp::acceptor> acceptors,
                   const std::optional<Certificate>& certificate, service::Service& service)
    : protocol_(protocol),
      acceptors_(std::move(acceptors)),
      certificate_(certificate),
      service_(service) {}

void Listener::start() {
  for (auto& acceptor : acceptors_) {
    ++accepting_;
    asio::co_spawn(service_.reactor, accept(acceptor), [this](const std::exception_ptr& failure) {
      if (failure) std::rethrow_exception(failure);
      --accepting_;
      changed_.notify();
    });
  }
}

Task<> Listener::accept(tcp::acceptor& acceptor) {
  service::Event pause{service_.reactor};
  while (acceptor.is_open()) {
    auto [error, socket] = co_await acceptor.async_accept(asio::as_tuple(asio::deferred));
    if (!error) {
      const bool has_room = connections_.size() < connection_limit();
      has_room ? admit(std::move(socket)) : refuse(std::move(socket));
    } else if (acceptor.is_open()) {
      log::warning("cannot accept a connection: {}", error.message());
      co_await pause.wait(Clock::now() + pause_after_failed_accept);
    }
  }
}

void Listener::admit(tcp::socket socket) {
  const auto connection = connections_.emplace(connections_.end(), std::move(socket), *this);
  if (service_.is_stopping) connection->conversation->drain();
  asio::co_spawn(service_.reactor, converse(*connection), [this, connection](const auto& failure) {
    if (failure) log::error("a connection failed: {}", error_in(failure)->what());
    connections_.erase(connection);
    changed_.notify();
  });
}

Task<> Listener::converse(Connection& connection) {
  const auto error = co_await connection.stream.open();
  if (!error) co_return co_await connection.conversation->run();
  service_.access_log.write(log::Level::info,
                            fmt::format("no TLS handshake with {}: {}",
                                        connection.stream.transport().address, error.message()));
}

// A new socket has room for a short refusal, so this does not block. A TLS client is told nothing:
// a handshake is the very cost that the limit is there to bound.
void Listener::refuse(tcp::socket socket) {
  const auto error = Error{Code::overloaded, fmt::format("the limit of {} connections is reached",
                                                         connection_limit())}
                         .at_limit(protocol_.limit_name);
  ++service_.counters.refused_connections;
  service_.counters.record_refusal(error);
  service_.access_log.write(log::Level::warning, error.what());
  boost::system::error_code already_gone;
  if (!certificate_) socket.write_some(asio::buffer(protocol_.refusal(error)), already_gone);
  std::ignore = socket.shutdown(tcp::socket::shutdown_send, already_gone);
}

void Listener::drain() {
  for (auto& acceptor : acceptors_) acceptor.close();
  for (auto& connection : connections_) connection.conversation->drain();
}

void Listener::close_stalled() {
  const auto too_long_ago = Clock::now() - service_.limits().stall;
  for (auto& [stream, conversation] : connections_) {
    if (const auto since = stream.transport().stalled_since(); since && *since < too_long_ago) {
      ++service_.counters.stalled_connections;
      service_.access_log.write(
          log::Level::info, fmt::format("closing {}, which stalled", stream.transport().address));
      conversation->close();
    }
  }
}

}  // namespace riffle::net
