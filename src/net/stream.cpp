#include "net/stream.hpp"

#include <array>
#include <system_error>
#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <fmt/core.h>
#include <linux/sockios.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "net/sockets.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"

namespace riffle::net {
namespace {

std::string take_openssl_reason() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "no reason given" : reason;
}

void expect_loaded(int result, std::string_view path, std::string_view as_what) {
  if (result == 1) return;
  throw Error{Code::bad_request,
              fmt::format("cannot use {} as {}: {}", path, as_what, take_openssl_reason())};
}

constexpr auto with_error = asio::as_tuple(asio::deferred);

/// Input that the kernel's queue no longer shows: a buffered TLS record, and a read under way.
constexpr std::size_t input_in_transit = 160 * kibibyte;
/// After `stop_receiving`, a read that waits this long has had all that was received.
constexpr Duration end_of_input{20};
/// Once the peer has received everything, its socket is closed after this much quiet, or after
/// this long in any case.
constexpr Duration quiet_before_closing{100};
constexpr Duration longest_linger = std::chrono::seconds{2};

/// The bytes in one of the socket's queues.
std::size_t queued_bytes(asio::ip::tcp::socket& socket, unsigned long queue) {
  int bytes = 0;
  ioctl(socket.native_handle(), queue, &bytes);
  return bytes;
}

/// Sends what the socket has room for, if anything, without waiting. On io_uring, Asio would queue
/// even a write that cannot block, and the reply would leave only with the ring's next batch.
std::size_t try_send(asio::ip::tcp::socket& socket, asio::const_buffer bytes) {
  const auto sent =
      send(socket.native_handle(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return std::max<ssize_t>(sent, 0);
}

}  // namespace

Certificate::Certificate(const std::string& chain_path, const std::string& key_path)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  if (!context_) throw std::runtime_error{"cannot set up TLS: " + take_openssl_reason()};
  ERR_clear_error();
  SSL_CTX_set_min_proto_version(context(), TLS1_2_VERSION);
  SSL_CTX_set_options(context(), SSL_OP_NO_RENEGOTIATION);
  // Otherwise an encrypted key would have OpenSSL wait for a password from the terminal.
  SSL_CTX_set_default_passwd_cb(context(), [](char*, int, int, void*) { return 0; });
  expect_loaded(SSL_CTX_use_certificate_chain_file(context(), chain_path.c_str()), chain_path,
                "a certificate in PEM");
  expect_loaded(SSL_CTX_use_PrivateKey_file(context(), key_path.c_str(), SSL_FILETYPE_PEM),
                key_path, "the certificate's key, in PEM without a password");
  expect_loaded(SSL_CTX_check_private_key(context()), key_path, "the certificate's key");
}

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

// The socket's own destructor would undo `set_reset_on_close`.
Stream::~Stream() { close(); }

Task<boost::system::error_code> Stream::open() {
  if (!tls_) co_return boost::system::error_code{};
  transport_.awaiting_rest_since = Clock::now();
  const auto [error] = co_await tls_->async_handshake(Tls::server, with_error);
  transport_.awaiting_rest_since.reset();
  co_return error;
}

Task<std::optional<std::size_t>> Stream::read_some(std::span<char> room, Awaiting awaiting) {
  if (input_left_ == 0) co_return 0;
  const auto buffer = asio::buffer(room.data(), room.size());
  const auto token = asio::bind_cancellation_slot(cancel_read_.slot(), with_error);
  if (awaiting == Awaiting::rest) transport_.awaiting_rest_since = Clock::now();
  if (input_left_) last_input_ = Clock::now();
  is_reading_ = true;
  const auto [error, bytes] = tls_ ? co_await tls_->async_read_some(buffer, token)
                                   : co_await socket_.async_read_some(buffer, token);
  is_reading_ = false;
  transport_.awaiting_rest_since.reset();
  read_since_progress_ += bytes;
  if (bytes > 0 && (awaiting == Awaiting::anything || read_since_progress_ >= kibibyte)) {
    transport_.last_progress = Clock::now();
    read_since_progress_ = 0;
  }
  if (input_left_) *input_left_ -= std::min(*input_left_, bytes);

  // Many clients half-close without TLS's close_notify. That is safe, since the framing shows
  // whether a request was cut short.
  has_read_end_ = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
  const bool was_stopped = error == asio::error::operation_aborted && socket_.is_open();
  if (error && !has_read_end_ && !was_stopped) co_return std::nullopt;
  co_return bytes;
}

Task<bool> Stream::write(std::string_view bytes) {
  auto rest = asio::buffer(bytes);
  if (!tls_) rest += try_send(socket_, rest);
  transport_.last_progress = Clock::now();
  while (rest.size() > 0) {
    transport_.last_progress = transport_.writing_since = Clock::now();
    const auto [error, written] = tls_ ? co_await tls_->async_write_some(rest, with_error)
                                       : co_await socket_.async_write_some(rest, with_error);
    transport_.writing_since.reset();
    if (error) co_return false;
    rest += written;
  }
  co_return true;
}

Task<> Stream::finish() {
  if (resets_on_close_) co_return;
  if (tls_ && socket_.is_open()) {
    // Marks the peer's close_notify as received, so that the shutdown does not wait for it.
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    transport_.writing_since = Clock::now();
    co_await tls_->async_shutdown(with_error);
    transport_.writing_since.reset();
  }
  boost::system::error_code error;
  if (has_read_end_ || socket_.shutdown(asio::socket_base::shutdown_send, error)) co_return;
  linger_ = Linger{};
  std::array<char, 4 * kibibyte> discarded{};
  while (!error) {
    error = std::get<0>(co_await socket_.async_read_some(asio::buffer(discarded), with_error));
    linger_->last_input = Clock::now();
  }
}

Stream::PeerState Stream::peer_state() {
  pollfd state{.fd = socket_.native_handle(), .events = POLLRDHUP};
  if (poll(&state, 1, 0) <= 0) return PeerState::connected;
  return (state.revents & (POLLERR | POLLHUP)) != 0 ? PeerState::gone : PeerState::has_sent_all;
}

// This counts the bytes instead of calling shutdown(SHUT_RD), after which Linux still accepts
// input, and then resets the connection.
void Stream::stop_receiving() {
  if (input_left_) return;
  input_left_ = queued_bytes(socket_, SIOCINQ) + input_in_transit;
  last_input_ = Clock::now();
}

void Stream::refuse_input() {
  input_left_ = 0;
  if (is_reading_) cancel_read_.emit(asio::cancellation_type::terminal);
}

void Stream::sweep() {
  if (linger_) {
    sweep_linger();
  } else if (input_left_ && is_reading_ && Clock::now() - last_input_ > end_of_input &&
             queued_bytes(socket_, SIOCINQ) == 0) {
    refuse_input();
  }
}

void Stream::sweep_linger() {
  const auto now = Clock::now();
  const auto unacknowledged = queued_bytes(socket_, SIOCOUTQ);
  if (std::exchange(linger_->unacknowledged_bytes, unacknowledged) != unacknowledged) {
    linger_->last_progress = now;
  }
  if (unacknowledged > 0) {
    transport_.writing_since = linger_->last_progress;
  } else if (now - linger_->last_input > quiet_before_closing ||
             now - linger_->last_progress > longest_linger) {
    close();
  }
}

void Stream::set_reset_on_close(bool is_on) {
  if (std::exchange(resets_on_close_, is_on) == is_on) return;
  boost::system::error_code already_gone;
  std::ignore = socket_.set_option(asio::socket_base::linger{is_on, 0}, already_gone);
}

void Stream::close() {
  boost::system::error_code already_gone;
  std::ignore = socket_.close(already_gone);
}

}  // namespace riffle::net
