#include "link.hpp"

#include <optional>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/version.hpp>

#include "protocol.hpp"

static_assert(BOOST_VERSION >= 108500, "Older versions cancel the wrong socket on io_uring.");

namespace riffle::client {
namespace {

using asio::ip::tcp;
using boost::system::error_code;
using boost::system::system_error;
namespace ssl = asio::ssl;

constexpr std::chrono::seconds connect_limit{10};
/// Added to a request's timeout. Longer than a watch is ever silent.
constexpr std::chrono::seconds silence_margin{15};
constexpr std::size_t read_bytes = std::size_t{256} << 10;
constexpr std::size_t longest_reply = std::size_t{1} << 30;

ssl::context trusting(const std::string& authorities) try {
  ssl::context context{ssl::context::tls_client};
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(ssl::verify_peer);
  if (authorities.empty()) {
    context.set_default_verify_paths();
  } else {
    context.load_verify_file(authorities);
  }
  return context;
} catch (const system_error&) {
  throw Error{Code::untrusted, "can't read certificates from " + authorities};
}

class SocketLink final : public Link, public std::enable_shared_from_this<SocketLink> {
public:
  SocketLink(const asio::any_io_executor& executor, Settings settings)
      : settings_(std::move(settings)), socket_(executor), watchdog_(executor) {}

  asio::awaitable<void> open() override {
    co_await connect();
    if (settings_.tls || !settings_.tls_ca.empty()) co_await shake_hands();
    if (settings_.token.empty()) co_return;
    send(Request{"auth"}.set("token", settings_.token).json().text());
    if (const auto error = failure_of(co_await receive())) throw Error{*error};
  }

  void send(std::string_view line) override {
    (unsent_ += line) += '\n';
    if (sending_.empty()) write();
  }

  asio::awaitable<Reply> receive() override {
    std::string line;
    while (!take_line(line)) {
      // Anything else may never send a line break.
      if (!line.empty() && (line.front() != '{' || line.size() > longest_reply)) throw stranger();
      co_await read();
    }
    Reply reply{std::move(line)};
    if (reply["ok"].is_null()) throw stranger();
    answered_ = true;
    co_return reply;
  }

  void close() override {
    closed_ = true;
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

private:
  /// Closes the link unless it is destroyed in time.
  class Alarm {
  public:
    Alarm(SocketLink& link, std::chrono::milliseconds limit) : link_(link.shared_from_this()) {
      link.watchdog_.expires_after(limit);
      link.watchdog_.async_wait([weak = link.weak_from_this()](error_code cancelled) {
        if (const auto link = weak.lock(); link && !cancelled) link->close();
      });
    }
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    ~Alarm() { link_->watchdog_.cancel(); }  // NOLINT(bugprone-exception-escape): it can't fail

  private:
    std::shared_ptr<SocketLink> link_;
  };

  asio::awaitable<void> connect() try {
    const Alarm alarm{*this, connect_limit};
    tcp::resolver resolver{socket_.get_executor()};
    const auto endpoints = co_await resolver.async_resolve(
        settings_.host, std::to_string(settings_.port), asio::use_awaitable);
    if (closed_) throw system_error{asio::error::operation_aborted};
    co_await asio::async_connect(socket_, endpoints, asio::use_awaitable);
    socket_.set_option(tcp::no_delay{true});
  } catch (const system_error& error) {
    throw unavailable("no riffle server at " + address(), error.code());
  }

  asio::awaitable<void> shake_hands() try {
    const Alarm alarm{*this, connect_limit};
    auto context = trusting(settings_.tls_ca);
    expect_host(tls_.emplace(socket_, context).native_handle());
    co_await tls_->async_handshake(ssl::stream_base::client, asio::use_awaitable);
  } catch (const system_error& error) {
    const auto verdict = tls_ ? SSL_get_verify_result(tls_->native_handle()) : X509_V_OK;
    if (verdict == X509_V_OK) throw unavailable("no TLS with " + address(), error.code());
    throw Error{Code::untrusted, "the certificate of " + address() +
                                     " is not trusted: " + X509_verify_cert_error_string(verdict)};
  }

  void expect_host(SSL* tls) const {
    const char* host = settings_.host.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) == 1) return;
    if (*host != '\0' && SSL_set1_host(tls, host) == 1 &&
        SSL_set_tlsext_host_name(tls, host) == 1) {
      return;
    }
    throw Error{Code::untrusted, "no certificate can name the host of " + address()};
  }

  // After a failure `sending_` stays full, so nothing more is written. The reader reports it, once
  // it has had the replies that did come.
  void write() {
    sending_.swap(unsent_);
    auto then = [self = shared_from_this()](error_code error, std::size_t /*written*/) {
      if (error) return;
      self->sending_.clear();
      if (!self->unsent_.empty()) self->write();
    };
    if (tls_) {
      asio::async_write(*tls_, asio::buffer(sending_), std::move(then));
    } else {
      asio::async_write(socket_, asio::buffer(sending_), std::move(then));
    }
  }

  asio::awaitable<void> read() try {
    const Alarm alarm{*this, settings_.timeout + silence_margin};
    const auto buffer = asio::buffer(buffer_);
    auto reading = tls_ ? tls_->async_read_some(buffer, asio::use_awaitable)
                        : socket_.async_read_some(buffer, asio::use_awaitable);
    unread_ = {buffer_.data(), co_await std::move(reading)};
  } catch (const system_error& error) {
    const auto* hint = answered_ || tls_ ? "" : " before any reply (does it expect TLS?)";
    throw unavailable("lost the connection to " + address() + hint, error.code());
  }

  /// Moves what has been read of the current line to `line`, and tells whether that is all of it.
  bool take_line(std::string& line) {
    const auto end = unread_.find('\n');
    line += unread_.substr(0, end);
    unread_.remove_prefix(end == std::string_view::npos ? unread_.size() : end + 1);
    return end != std::string_view::npos;
  }

  std::string address() const {
    const bool is_ipv6 = settings_.host.find(':') != std::string::npos;
    return (is_ipv6 ? '[' + settings_.host + ']' : settings_.host) + ':' +
           std::to_string(settings_.port);
  }

  Error unavailable(const std::string& what, error_code cause) const {
    return {Code::unavailable, what + ": " + (closed_ ? "no answer in time" : cause.message()), "",
            true};
  }

  Error stranger() const {
    return {Code::bad_reply, "what answers at " + address() + " is not riffle, or expects TLS"};
  }

  Settings settings_;
  tcp::socket socket_;
  std::optional<ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer watchdog_;
  std::string buffer_ = std::string(read_bytes, '\0');
  std::string_view unread_;
  std::string sending_;
  std::string unsent_;
  bool answered_ = false;
  bool closed_ = false;
};

}  // namespace

std::shared_ptr<Link> Link::make(const asio::any_io_executor& executor, const Settings& settings) {
  return std::make_shared<SocketLink>(executor, settings);
}

}  // namespace riffle::client
