#include "riffle/net/connection.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>

namespace riffle::net {

Connection::Connection(asio::ip::tcp::socket socket, service::Service& service)
    : socket_(std::move(socket)),
      framer_(service.limits().line_bytes, service.input_memory),
      session_(service, *this),
      reader_(service.reactor),
      writer_(service.reactor) {
  boost::system::error_code already_gone;
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay{true}, already_gone);
  std::ignore = socket_.set_option(asio::socket_base::keep_alive{true}, already_gone);
}

Task<> Connection::run() {
  using namespace asio::experimental::awaitable_operators;
  co_await (read_requests() && answer_requests() && write_replies());
}

// The kernel still hands over what it has received, and then reports the end.
void Connection::drain() {
  is_draining_ = true;
  boost::system::error_code already_gone;
  std::ignore = socket_.shutdown(asio::socket_base::shutdown_receive, already_gone);
  session_.waiter().event().notify();
}

void Connection::close() {
  boost::system::error_code already_gone;
  std::ignore = socket_.close(already_gone);
  session_.waiter().mark_gone();
  reader_.notify();
  writer_.notify();
}

std::optional<Clock::time_point> Connection::stalled_since() const {
  return writing_since_ ? writing_since_ : awaiting_rest_since_;
}

Task<> Connection::read_requests() {
  while (!is_gone() && !has_read_all_) {
    const auto room = framer_.has_frame() ? std::span<char>{} : framer_.prepare();
    if (framer_.has_frame()) {
      session_.waiter().event().notify();
      co_await reader_.wait();
      continue;
    }
    if (framer_.is_in_mid_line()) awaiting_rest_since_ = Clock::now();
    const auto [error, bytes] = co_await socket_.async_read_some(
        asio::buffer(room.data(), room.size()), asio::as_tuple(asio::deferred));
    awaiting_rest_since_.reset();
    framer_.commit(bytes);
    has_read_all_ = error == asio::error::eof;
    if (error && !has_read_all_) close();
  }
  // At shutdown, a line without its newline is one that was cut short.
  if (!is_draining_) framer_.finish();
  session_.waiter().event().notify();
}

Task<> Connection::answer_requests() {
  while (!is_gone()) {
    session_.answer_puts();
    if (!framer_.has_frame()) {
      if (has_read_all_ && !session_.has_puts()) break;
      reader_.notify();
    }
    if (!framer_.has_frame() || !session_.is_ready()) {
      co_await session_.waiter().event().wait(session_.next_deadline());
      continue;
    }
    const auto frame = framer_.take();
    // The reader cannot run before the session has read the line.
    if (!framer_.has_frame()) reader_.notify();
    const auto* line = std::get_if<std::string_view>(&frame);
    co_await (line != nullptr ? session_.handle(*line) : session_.refuse(std::get<Error>(frame)));
  }
  has_answered_all_ = true;
  writer_.notify();
}

Task<> Connection::write_replies() {
  auto& outbox = session_.outbox();
  while (!is_gone() && (outbox.has_waiting() || !has_answered_all_)) {
    co_await (outbox.has_waiting() ? write(outbox.take()) : writer_.wait());
  }
  close();
}

Task<> Connection::write(std::vector<std::string> chunks) {
  for (auto& chunk : chunks) {
    for (auto rest = asio::buffer(chunk); rest.size() > 0 && !is_gone();) {
      writing_since_ = Clock::now();
      const auto [error, bytes] =
          co_await socket_.async_write_some(rest, asio::as_tuple(asio::deferred));
      writing_since_.reset();
      if (error) close();
      rest += bytes;
    }
    session_.outbox().mark_sent(std::exchange(chunk, {}).size());
    session_.waiter().event().notify();
  }
}

}  // namespace riffle::net
