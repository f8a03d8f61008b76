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
/// A handshake is the very cost that the limit on connections is there to bound.
constexpr std::size_t refusals_over_tls = 16;
constexpr Duration lengthy_request{250};

Task<> send_only(Stream& stream, std::string text) {
  if (!co_await stream.open() && co_await stream.write(text)) co_await stream.finish();
}

// A stream finds out by writing, and the sender of pipelined requests may well leave without their
// replies.
void check_for_departure(Stream& stream, Conversation& conversation) {
  const auto& activity = conversation.status().activity();
  if (!activity || activity->answer != api::Answer::single) return;
  if (Clock::now() - activity->since < lengthy_request) return;
  const auto peer = stream.peer();
  if (peer == Stream::Peer::has_sent_all) conversation.probe();
  if (peer == Stream::Peer::gone) conversation.close();
}

bool reserve(tcp::socket& spare) {
  boost::system::error_code failure;
  return spare.is_open() || !spare.open(tcp::v4(), failure);
}

}  // namespace

Listener::Connection::Connection(tcp::socket socket, const Listener& listener)
    : stream(std::move(socket), listener.certificate_),
      conversation(listener.protocol_.start(stream, listener.service_)) {}

Listener::Listener(const Protocol& protocol, std::vector<tcp::acceptor> acceptors,
                   const std::optional<Certificate>& certificate, api::Service& service)
    : protocol_(protocol),
      acceptors_(std::move(acceptors)),
      certificate_(certificate),
      service_(service) {}

void Listener::start() {
  for (auto& acceptor : acceptors_) {
    ++accepting_;
    asio::co_spawn(service_.engine.reactor, accept(acceptor),
                   [this](const std::exception_ptr& failure) {
                     if (failure) std::rethrow_exception(failure);
                     --accepting_;
                   });
  }
}

// When descriptors run out, a spare one is given up to accept each client and tell it so.
Task<> Listener::accept(tcp::acceptor& acceptor) {
  runtime::Event pause{service_.engine.reactor};
  tcp::socket spare{service_.engine.reactor};
  reserve(spare);
  while (acceptor.is_open()) {
    auto [error, socket] = co_await acceptor.async_accept(asio::as_tuple(asio::deferred));
    if (!error) {
      if (!reserve(spare)) {
        refuse(std::move(socket), "the server has run out of file descriptors");
      } else if (const auto limit = connection_limit(); connections_.size() >= limit) {
        refuse(std::move(socket), fmt::format("the limit of {} connections is reached", limit));
      } else {
        admit(std::move(socket));
      }
    } else if (error == asio::error::no_descriptors && spare.is_open()) {
      spare.close();
    } else if (acceptor.is_open()) {
      log::warning("cannot accept a connection: {}", error.message());
      co_await pause.wait(Clock::now() + pause_after_failed_accept);
    }
  }
}

void Listener::admit(tcp::socket socket) {
  const auto connection = connections_.emplace(connections_.end(), std::move(socket), *this);
  if (service_.engine.is_stopping) connection->conversation->drain();
  asio::co_spawn(service_.engine.reactor, converse(*connection),
                 [this, connection](const auto& failure) {
                   if (failure) log::error("a connection failed: {}", error_in(failure)->what());
                   connections_.erase(connection);
                 });
}

Task<> Listener::converse(Connection& connection) {
  const auto error = co_await connection.stream.open();
  if (!error) {
    co_await connection.conversation->run();
    co_return co_await connection.stream.finish();
  }
  service_.access_log.write(log::Level::info,
                            fmt::format("no TLS handshake with {}: {}",
                                        connection.stream.transport().address, error.message()));
}

void Listener::refuse(tcp::socket socket, std::string_view reason) {
  const auto error = Error{Code::overloaded, std::string{reason}}.at_limit(protocol_.limit_name);
  ++service_.engine.counters.refused_connections;
  service_.engine.counters.record_refusal(error);
  service_.access_log.write(log::Level::warning, reason);
  if (certificate_) {
    refuse_over_tls(std::move(socket), protocol_.refusal(error));
    return;
  }
  // A new socket has room for a short refusal, so this does not block.
  boost::system::error_code already_gone;
  socket.write_some(asio::buffer(protocol_.refusal(error)), already_gone);
  std::ignore = socket.shutdown(tcp::socket::shutdown_send, already_gone);
}

void Listener::refuse_over_tls(tcp::socket socket, std::string refusal) {
  if (refused_.size() >= refusals_over_tls) return;
  const auto stream = refused_.emplace(refused_.end(), std::move(socket), certificate_);
  asio::co_spawn(service_.engine.reactor, send_only(*stream, std::move(refusal)),
                 [this, stream](const std::exception_ptr& /*failure*/) { refused_.erase(stream); });
}

void Listener::drain() {
  for (auto& acceptor : acceptors_) acceptor.close();
  for (auto& connection : connections_) connection.conversation->drain();
  for (auto& stream : refused_) stream.close();
}

bool Listener::is_stalled(const Stream& stream) const {
  const auto since = stream.transport().stalled_since();
  return since && Clock::now() - *since > service_.limits().stall;
}

void Listener::sweep() {
  for (auto& [stream, conversation] : connections_) {
    if (is_stalled(stream)) {
      ++service_.engine.counters.stalled_connections;
      service_.access_log.write(
          log::Level::info, fmt::format("closing {}, which stalled", stream.transport().address));
      conversation->close();
    } else {
      stream.sweep();
      check_for_departure(stream, *conversation);
    }
  }
  for (auto& stream : refused_) {
    stream.sweep();
    if (is_stalled(stream)) stream.close();
  }
}

}  // namespace riffle::net
