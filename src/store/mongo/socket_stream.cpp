#include "riffle/store/mongo/socket_stream.hpp"

#include <algorithm>
#include <climits>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>
#include <unistd.h>

namespace riffle::store {
namespace {

constexpr Duration time_between_checks{200};

thread_local const ShouldGiveUp* thread_policy = nullptr;

/// A socket in the form that libmongoc takes.
class SocketStream : public mongoc_stream_t {
public:
  SocketStream(int family, std::string host)
      : mongoc_stream_t{},
        socket_(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
        host_(std::move(host)) {
    destroy = [](mongoc_stream_t* stream) { delete &self(stream); };
    close = [](mongoc_stream_t* stream) { return shutdown(self(stream).socket_, SHUT_RDWR); };
    flush = [](mongoc_stream_t* /*stream*/) { return 0; };
    writev = [](mongoc_stream_t* stream, iovec* parts, std::size_t count, std::int32_t timeout) {
      return self(stream).send_all({parts, count}, Duration{timeout});
    };
    readv = [](mongoc_stream_t* stream, iovec* parts, std::size_t count, std::size_t least,
               std::int32_t timeout) {
      return self(stream).receive({parts, count}, least, Duration{timeout});
    };
    check_closed = [](mongoc_stream_t* stream) { return self(stream).is_closed_by_peer(); };
    timed_out = [](mongoc_stream_t* stream) { return self(stream).has_timed_out_; };
    should_retry = [](mongoc_stream_t* /*stream*/) { return false; };
  }

  SocketStream(const SocketStream&) = delete;
  SocketStream& operator=(const SocketStream&) = delete;
  ~SocketStream() { ::close(socket_); }

  /// Returns 0, or the `errno` of its failure.
  int connect(const sockaddr* address, socklen_t size, Duration timeout) {
    if (socket_ < 0) return errno;
    if (address->sa_family != AF_UNIX) set_tcp_options();
    if (::connect(socket_, address, size) == 0) return 0;
    if (errno != EINPROGRESS || !await(POLLOUT, timeout)) return errno;
    int failure = 0;
    socklen_t length = sizeof failure;
    getsockopt(socket_, SOL_SOCKET, SO_ERROR, &failure, &length);
    return failure;
  }

private:
  static SocketStream& self(mongoc_stream_t* stream) { return static_cast<SocketStream&>(*stream); }

  /// The same as on the driver's own sockets.
  void set_tcp_options() const {
    const auto set = [this](int level, int name, int value) {
      ::setsockopt(socket_, level, name, &value, sizeof value);
    };
    set(IPPROTO_TCP, TCP_NODELAY, 1);
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPIDLE, 120);
    set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  }

  /// Waits until the socket is ready. A negative `timeout` is none.
  bool await(short events, Duration timeout) {
    const auto began = Clock::now();
    const auto end = timeout < Duration::zero() ? Deadline::max() : began + timeout;
    pollfd ready{socket_, events};
    do {
      const auto left = std::chrono::ceil<Duration>(end - Clock::now());
      const auto wait = std::clamp(left, Duration::zero(), time_between_checks);
      if (::poll(&ready, 1, static_cast<int>(wait.count())) > 0) return true;
    } while (Clock::now() < end && (thread_policy == nullptr || !(*thread_policy)(host_, began)));
    has_timed_out_ = true;
    errno = ETIMEDOUT;
    return false;
  }

  ssize_t send_all(std::span<const iovec> given, Duration timeout) {
    std::vector<iovec> parts{given.begin(), given.end()};
    ssize_t total = 0;
    for (auto rest = std::span{parts}; !rest.empty();) {
      const msghdr message{.msg_iov = rest.data(),
                           .msg_iovlen = std::min<std::size_t>(rest.size(), IOV_MAX)};
      const auto sent = sendmsg(socket_, &message, MSG_NOSIGNAL);
      if (sent < 0 && (errno != EAGAIN || !await(POLLOUT, timeout))) return -1;
      if (sent < 0) continue;
      total += sent;
      rest = after(rest, sent);
    }
    return total;
  }

  /// Reads at least one byte, and at least `least`.
  ssize_t receive(std::span<const iovec> given, std::size_t least, Duration timeout) {
    std::vector<iovec> parts{given.begin(), given.end()};
    ssize_t total = 0;
    for (auto rest = std::span{parts}; total == 0 || std::cmp_less(total, least);) {
      const auto received = ::readv(socket_, rest.data(), static_cast<int>(rest.size()));
      if (received == 0) errno = ECONNRESET;
      if (received <= 0 && (errno != EAGAIN || !await(POLLIN, timeout))) return -1;
      if (received <= 0) continue;
      total += received;
      rest = after(rest, received);
    }
    return total;
  }

  /// What is left of `parts` after so many bytes.
  static std::span<iovec> after(std::span<iovec> parts, std::size_t bytes) {
    while (!parts.empty() && bytes >= parts.front().iov_len) {
      bytes -= parts.front().iov_len;
      parts = parts.subspan(1);
    }
    if (!parts.empty()) {
      parts.front().iov_base = static_cast<char*>(parts.front().iov_base) + bytes;
      parts.front().iov_len -= bytes;
    }
    return parts;
  }

  bool is_closed_by_peer() const {
    pollfd state{socket_, POLLRDHUP};
    return ::poll(&state, 1, 0) > 0;
  }

  int socket_;
  std::string host_;
  bool has_timed_out_ = false;
};

using StreamHandle = Handle<mongoc_stream_t, mongoc_stream_destroy>;

/// Null on failure, whose cause is then in `problem`.
StreamHandle connect_to(const mongoc_host_list_t& host, const sockaddr* address, socklen_t size,
                        Duration timeout, std::string& problem) {
  auto stream = std::make_unique<SocketStream>(address->sa_family, host.host_and_port);
  const int failure = stream->connect(address, size, timeout);
  if (failure == 0) return StreamHandle{stream.release()};
  problem = std::generic_category().message(failure);
  return nullptr;
}

StreamHandle connect_to(const mongoc_host_list_t& host, Duration timeout, std::string& problem) {
  if (host.family == AF_UNIX) {
    sockaddr_un address{.sun_family = AF_UNIX};
    std::string_view{host.host}.copy(address.sun_path, sizeof address.sun_path - 1);
    return connect_to(host, reinterpret_cast<sockaddr*>(&address), sizeof address, timeout,
                      problem);
  }
  const addrinfo hints{.ai_family = host.family, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure =
          getaddrinfo(host.host, std::to_string(host.port).c_str(), &hints, &found)) {
    problem = gai_strerror(failure);
    return nullptr;
  }
  const Handle<addrinfo, freeaddrinfo> addresses{found};
  for (const auto* next = found; next != nullptr; next = next->ai_next) {
    if (auto stream = connect_to(host, next->ai_addr, next->ai_addrlen, timeout, problem))
      return stream;
  }
  return nullptr;
}

/// What `mongoc_ssl_opt_t::internal` points to. The driver has no public way to set these.
struct RevocationOptions {
  bool disable_revocation_check;
  bool disable_ocsp_endpoint_check;
};

StreamHandle secure(StreamHandle plain, const mongoc_uri_t* uri, const char* host, Duration timeout,
                    bson_error_t* error) {
  const auto text = [uri](const char* name) {
    return mongoc_uri_get_option_as_utf8(uri, name, nullptr);
  };
  const auto flag = [uri](const char* name, bool otherwise = false) {
    return mongoc_uri_get_option_as_bool(uri, name, otherwise);
  };
  const bool is_insecure = flag(MONGOC_URI_TLSINSECURE);
  RevocationOptions revocation{flag(MONGOC_URI_TLSDISABLECERTIFICATEREVOCATIONCHECK),
                               flag(MONGOC_URI_TLSDISABLEOCSPENDPOINTCHECK)};
  mongoc_ssl_opt_t options{
      .pem_file = text(MONGOC_URI_TLSCERTIFICATEKEYFILE),
      .pem_pwd = text(MONGOC_URI_TLSCERTIFICATEKEYFILEPASSWORD),
      .ca_file = text(MONGOC_URI_TLSCAFILE),
      .weak_cert_validation = flag(MONGOC_URI_TLSALLOWINVALIDCERTIFICATES, is_insecure),
      .allow_invalid_hostname = flag(MONGOC_URI_TLSALLOWINVALIDHOSTNAMES, is_insecure),
      .internal = &revocation};
  StreamHandle stream{mongoc_stream_tls_new_with_hostname(plain.get(), host, &options, 1)};
  if (!stream) {
    bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_SOCKET,
                   "cannot set up TLS with the files that the URI names");
    return nullptr;
  }
  std::ignore = plain.release();  // The TLS stream owns it.
  const auto milliseconds = static_cast<std::int32_t>(timeout.count());
  if (!mongoc_stream_tls_handshake_block(stream.get(), host, milliseconds, error)) return nullptr;
  return stream;
}

bool needs_tls(const mongoc_uri_t* uri) {
  const auto* mechanism = mongoc_uri_get_auth_mechanism(uri);
  return mongoc_uri_get_tls(uri) ||
         (mechanism != nullptr && mechanism == std::string_view{"MONGODB-X509"});
}

}  // namespace

WaitPolicy::WaitPolicy(ShouldGiveUp should_give_up) : should_give_up_(std::move(should_give_up)) {
  thread_policy = &should_give_up_;
}

WaitPolicy::~WaitPolicy() { thread_policy = nullptr; }

mongoc_stream_t* open_socket_stream(const mongoc_uri_t* uri, const mongoc_host_list_t* host,
                                    void* /*unused*/, bson_error_t* error) {
  const Duration timeout{mongoc_uri_get_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS,
                                                        MONGOC_DEFAULT_CONNECTTIMEOUTMS)};
  std::string problem;
  auto stream = connect_to(*host, timeout, problem);
  if (!stream) {
    bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_CONNECT,
                   "cannot connect to %s: %s", host->host_and_port, problem.c_str());
    return nullptr;
  }
  if (needs_tls(uri)) stream = secure(std::move(stream), uri, host->host, timeout, error);
  return stream.release();
}

}  // namespace riffle::store
