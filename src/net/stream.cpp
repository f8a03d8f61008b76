#include "riffle/net/stream.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <poll.h>

#include "riffle/net/address.hpp"

namespace riffle::net {
namespace {

constexpr auto with_error = asio::as_tuple(asio::deferred);

}  // namespace

struct Stream::Tls : asio::ssl::stream<asio::ip::tcp::socket&> {
  using stream::stream;
};

Stream::Stream(asio::ip::tcp::socket socket, const std::optional<Certificate>& certificate)
    : socket_(std::move(socket)) {
  boost::system::error_code already_gone;
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay{true}, already_gone);
  std::ignore = socket_.set_option(asio::socket_base::keep_alive{true}, already_gone);
  transport_.address = address_text(socket_.remote_endpoint(already_gone));
  transport_.is_encrypted = certificate.has_value();
  if (!certificate) return;
  auto* session = SSL_new(certificate->context());
  if (session == nullptr) throw std::bad_alloc{};
  tls_ = std::make_unique<Tls>(socket_, session);
}

Stream::~Stream() = default;

Task<boost::system::error_code> Stream::open() {
  if (!tls_) co_return boost::system::error_code{};
  transport_.awaiting_rest_since = Clock::now();
  const auto [error] = co_await tls_->async_handshake(Tls::server, with_error);
  transport_.awaiting_rest_since.reset();
  co_return error;
}

Task<std::optional<std::size_t>> Stream::read_some(std::span<char> room, Awaiting awaiting) {
  const auto buffer = asio::buffer(room.data(), room.size());
  if (awaiting == Awaiting::rest) transport_.awaiting_rest_since = Clock::now();
  const auto [error, bytes] = tls_ ? co_await tls_->async_read_some(buffer, with_error)
                                   : co_await socket_.async_read_some(buffer, with_error);
  transport_.awaiting_rest_since.reset();
  // Many clients half-close without TLS's notice. A request that was cut short shows it itself.
  const bool is_end = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
  co_return !error || is_end ? std::optional{bytes} : std::nullopt;
}

Task<bool> Stream::write(std::string_view bytes) {
  for (auto rest = asio::buffer(bytes); rest.size() > 0;) {
    transport_.writing_since = Clock::now();
    const auto [error, written] = tls_ ? co_await tls_->async_write_some(rest, with_error)
                                       : co_await socket_.async_write_some(rest, with_error);
    transport_.writing_since.reset();
    if (error) co_return false;
    rest += written;
  }
  co_return true;
}

Task<> Stream::finish() {
  if (!tls_ || !socket_.is_open()) co_return;
  // As if the peer's own notice had come, so that this does not wait for it.
  SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
  transport_.writing_since = Clock::now();
  co_await tls_->async_shutdown(with_error);
  transport_.writing_since.reset();
}

Stream::Peer Stream::peer() {
  pollfd state{.fd = socket_.native_handle(), .events = POLLRDHUP};
  if (poll(&state, 1, 0) <= 0) return Peer::connected;
  return (state.revents & (POLLERR | POLLHUP)) != 0 ? Peer::gone : Peer::has_sent_all;
}

void Stream::stop_receiving() {
  boost::system::error_code already_gone;
  std::ignore = socket_.shutdown(asio::socket_base::shutdown_receive, already_gone);
}

void Stream::close() {
  boost::system::error_code already_gone;
  std::ignore = socket_.close(already_gone);
}

}  // namespace riffle::net
