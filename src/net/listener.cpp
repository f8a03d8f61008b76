#include "net/listener.hpp"

#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <fmt/core.h>

#include "riffle/base/log.hpp"

namespace riffle::net {
namespace {

using asio::ip::tcp;

constexpr Duration pause_after_failed_accept{100};
constexpr Duration pause_while_full{5};
/// Refusing a client can take a handshake and a request, so few are refused at a time.
constexpr std::size_t refusals_at_once = 16;
constexpr Duration lengthy_request{250};

// Closes the connection of a slow request whose client has gone. A stream needs no such check,
// since its next write fails, and a put must be stored even if its sender leaves without the reply.
void check_for_departure(Stream& stream, Conversation& conversation) {
  const auto& activity = conversation.status().activity();
  if (!activity || activity->answer != api::Answer::single) return;
  if (Clock::now() - activity->since < lengthy_request) return;
  const auto peer = stream.peer_state();
  if (peer == Stream::PeerState::has_sent_all) conversation.probe();
  if (peer == Stream::PeerState::gone) conversation.close();
}

bool reserve(tcp::socket& spare) {
  boost::system::error_code failure;
  return spare.is_open() || !spare.open(tcp::v4(), failure);
}

}  // namespace

Listener::Listener(const Protocol& protocol, std::vector<tcp::acceptor> acceptors,
                   const std::optional<Certificate>& certificate, api::Service& service)
    : protocol_(protocol),
      acceptors_(std::move(acceptors)),
      certificate_(certificate),
      service_(service),
      admitted_{service.limits().*protocol.connections},
      refused_{refusals_at_once} {}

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
    if (!error && !reserve(spare)) {
      refuse_at_once(std::move(socket));
    } else if (!error) {
      // Meanwhile, further clients wait in the kernel's queue.
      while (!place(socket) && acceptor.is_open())
        co_await pause.wait(Clock::now() + pause_while_full);
    } else if (error == asio::error::no_descriptors && spare.is_open()) {
      spare.close();
    } else if (acceptor.is_open()) {
      log::warning("cannot accept a connection: {}", error.message());
      co_await pause.wait(Clock::now() + pause_after_failed_accept);
    }
  }
}

bool Listener::place(tcp::socket& socket) {
  using When = ConnectionTable::Room::When;
  const auto room = admitted_.find_room();
  if (room.when == When::soon) return false;
  if (room.when == When::now) {
    start_conversation(add(admitted_, room.to_evict, std::move(socket)));
    return true;
  }
  const auto room_to_refuse = refused_.find_room();
  if (room_to_refuse.when != When::now) return false;
  const auto connection = add(refused_, room_to_refuse.to_evict, std::move(socket));
  connection->is_admitted = false;
  std::function<bool()> claim_place;
  if (service_.tokens.size() > 1) claim_place = [this, connection] { return admit(connection); };
  connection->conversation->turn_away(
      note_limit(fmt::format("the limit of {} connections is reached", admitted_.capacity)),
      std::move(claim_place));
  start_conversation(connection);
  return true;
}

bool Listener::admit(Entry connection) {
  const auto room = admitted_.find_room_for(connection->conversation->status().grant->holder);
  if (room.when != ConnectionTable::Room::When::now) return false;
  if (room.to_evict != nullptr) evict(*room.to_evict);
  admitted_.connections.splice(admitted_.connections.end(), refused_.connections, connection);
  connection->is_admitted = true;
  return true;
}

Listener::Entry Listener::add(ConnectionTable& table, Connection* to_evict, tcp::socket socket) {
  if (to_evict != nullptr) evict(*to_evict);
  auto& connections = table.connections;
  return connections.emplace(connections.end(), std::move(socket), certificate_, protocol_,
                             service_);
}

void Listener::start_conversation(Entry connection) {
  if (service_.engine.is_stopping) connection->conversation->drain();
  asio::co_spawn(service_.engine.reactor, converse(*connection),
                 [this, connection](const auto& failure) {
                   if (failure) log::error("a connection failed: {}", error_in(failure)->what());
                   if (!connection->is_admitted) ++service_.engine.counters.refused_connections;
                   (connection->is_admitted ? admitted_ : refused_).connections.erase(connection);
                 });
}

void Listener::evict(Connection& connection) {
  const auto reason = fmt::format("closing {} to make room, at the limit of {} connections",
                                  connection.stream.transport().address, admitted_.capacity);
  service_.engine.counters.record_refusal(note_limit(reason));
  connection.conversation->close();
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

Error Listener::note_limit(std::string_view reason) {
  service_.access_log.write(log::Level::warning, reason);
  return Error{Code::overloaded, std::string{reason}}.at_limit(protocol_.limit_name);
}

// A client of TLS is just closed, since its handshake would hold the last descriptor.
void Listener::refuse_at_once(tcp::socket socket) {
  const auto error = note_limit("the server has run out of file descriptors");
  ++service_.engine.counters.refused_connections;
  service_.engine.counters.record_refusal(error);
  if (certificate_) return;
  // A new socket has room for a short refusal, so this does not block.
  boost::system::error_code already_gone;
  socket.write_some(asio::buffer(protocol_.refusal(error)), already_gone);
  std::ignore = socket.shutdown(tcp::socket::shutdown_send, already_gone);
}

void Listener::drain() {
  for (auto& acceptor : acceptors_) acceptor.close();
  for (auto& connection : admitted_.connections) connection.conversation->drain();
  for (auto& connection : refused_.connections) connection.conversation->close();
}

void Listener::sweep() {
  for (auto& connection : admitted_.connections) sweep(connection);
  for (auto& connection : refused_.connections) sweep(connection);
}

void Listener::sweep(Connection& connection) {
  auto& [stream, conversation, is_admitted] = connection;
  const auto since = stream.transport().stalled_since();
  if (since && Clock::now() - *since > service_.limits().stall) {
    ++service_.engine.counters.stalled_connections;
    service_.access_log.write(log::Level::info,
                              fmt::format("closing {}, which stalled", stream.transport().address));
    conversation->close();
  } else {
    stream.sweep();
    check_for_departure(stream, *conversation);
  }
}

}  // namespace riffle::net
