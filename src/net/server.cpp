#include "riffle/net/server.hpp"

#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <malloc.h>
#include <sys/resource.h>

#include "net/listener.hpp"
#include "net/sockets.hpp"
#include "net/stream.hpp"
#include "net/systemd.hpp"
#include "riffle/api/tokens.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/file.hpp"
#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"

#ifdef BOOST_ASIO_HAS_IO_URING
#include <liburing.h>

// Asio makes its ring without flags, so meson.build has the linker send that call here. Without
// COOP_TASKRUN, the kernel interrupts the busy reactor for every packet that completes a read.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker's name
extern "C" int __wrap_io_uring_queue_init(unsigned entries, io_uring* ring, unsigned flags) {
#ifdef IORING_SETUP_COOP_TASKRUN
  io_uring_params wanted{.flags = flags | IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG};
  if (io_uring_queue_init_params(entries, ring, &wanted) == 0) return 0;
#endif
  io_uring_params before_linux_5_19{.flags = flags};
  return io_uring_queue_init_params(entries, ring, &before_linux_5_19);
}
#endif

namespace riffle::net {
namespace {

constexpr Duration sweep_interval{250};
constexpr Duration sweep_interval_while_stopping{25};
constexpr Duration trim_interval = std::chrono::seconds{10};
/// For MongoDB's connections, the listeners and the like.
constexpr std::size_t own_descriptors = 128;

api::Tokens load_tokens(const ServerSettings& settings) {
  if (settings.tokens.empty()) return {};
  return api::Tokens::parse(read_text_file(settings.tokens), settings.tokens);
}

std::optional<Certificate> load_certificate(const ServerSettings& settings) {
  if (settings.tls_cert.empty() && settings.tls_key.empty()) return std::nullopt;
  if (settings.tls_key.empty()) throw bad_field("--tls-cert", "needs --tls-key");
  if (settings.tls_cert.empty()) throw bad_field("--tls-key", "needs --tls-cert");
  return Certificate{settings.tls_cert, settings.tls_key};
}

/// If it fails, the old stays in force, and this returns a line that says why.
Task<std::string> try_reload(std::string_view what, std::string path, Task<> reload) try {
  if (path.empty()) co_return "";
  if (systemd::is_credential(path)) {
    throw bad_field(path, "is a copy that systemd makes only at the start, so restart the service");
  }
  co_await std::move(reload);
  log::info("reloaded the {}", what);
  co_return "";
} catch (const Error& error) {
  const auto failure = fmt::format("keeping the old {}: {}", what, error.what());
  log::write(log::Level::error, failure);
  co_return printable(failure) + '\n';
}

void tune_malloc() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started
  // Otherwise a page's buffers go back to the kernel after every job, and faulting them in again
  // costs a third of the next one.
  mallopt(M_MMAP_THRESHOLD, 2 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 4 * mebibyte);
  // What one thread has freed must serve the others. With an arena each, dozens of change streams
  // would each keep as much as they had ever held.
  mallopt(M_ARENA_MAX, 4);
  // NOLINTEND(concurrency-mt-unsafe)
}

/// Takes all the file descriptors it may, and lowers the limits on connections to suit, so that a
/// client past one is told so instead of being left to wait.
void fit_to_descriptors(Limits& limits, bool has_http) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  auto spare = files.rlim_max - std::min<rlim_t>(own_descriptors, files.rlim_max / 2);
  if (limits.connections + (has_http ? limits.http_connections : 0) <= spare) return;
  if (has_http) {
    limits.http_connections = std::min<rlim_t>(limits.http_connections, spare / 4);
    spare -= limits.http_connections;
  }
  limits.connections = std::min<rlim_t>(limits.connections, spare);
  log::warning("the limit of {} open files leaves room for {} connections", files.rlim_max, spare);
}

void check_reactor(asio::io_context& reactor) {
  try {
    const asio::steady_timer first_use{reactor};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error{
        fmt::format("the kernel refuses {} ({}); allow it, or build with -Dio_uring=disabled",
                    api::io_backend(), error.code().message())};
  }
}

class Server {
public:
  Server(const asio::any_io_executor& reactor, ServerSettings settings,
         const std::vector<Socket>& sockets, api::Tokens tokens)
      : settings_(std::move(settings)),
        certificate_(load_certificate(settings_)),
        signals_(reactor, SIGTERM, SIGINT, SIGHUP),
        wake_(reactor),
        service_(reactor, settings_.service, settings_.http_api),
        http_(http_protocol, open(sockets, true), certificate_, service_),
        lines_(line_protocol, open(sockets, false), certificate_, service_) {
    service_.replace_tokens(std::move(tokens));
  }

  Task<> run() {
    await_signal();
    http_.start();
    lines_.start();
    for (const auto& line : announcements_) log::write(log::Level::info, line);
    systemd::notify("READY=1");
    while (!service_.engine.is_stopping)
      co_await (std::exchange(wants_reload_, false) ? reload() : sweep_and_sleep());
    co_await stop();
    signals_.cancel();
  }

private:
  std::vector<asio::ip::tcp::acceptor> open(const std::vector<Socket>& sockets, bool is_http) {
    std::vector<asio::ip::tcp::acceptor> acceptors;
    for (const auto& socket : sockets) {
      if (socket.is_http != is_http) continue;
      const auto& acceptor = acceptors.emplace_back(listen_on(socket, service_.engine.reactor));
      const auto address = address_text(acceptor.local_endpoint());
      announcements_.push_back(fmt::format("riffle {} {} on {} ({}{})", api::version(),
                                           is_http ? "serves HTTP" : "listens", address,
                                           api::io_backend(), certificate_ ? ", TLS" : ""));
      if (!is_loopback(socket.endpoint)) warn_of_exposure(address);
    }
    return acceptors;
  }

  void warn_of_exposure(std::string_view address) const {
    if (settings_.tokens.empty()) {
      log::warning("anyone who can reach {} is let in without a token", address);
    } else if (!certificate_) {
      log::warning("tokens sent to {} travel unencrypted; see --tls-cert", address);
    }
  }

  void await_signal() {
    signals_.async_wait([this](const auto& cancelled, int signal) {
      if (cancelled) return;
      handle_signal(signal);
      await_signal();
    });
  }

  void handle_signal(int signal) {
    if (service_.engine.is_stopping) return;
    if (signal == SIGHUP) {
      wants_reload_ = true;
      wake_.notify();
    } else {
      begin_stopping();
    }
  }

  Task<> reload() {
    systemd::notify("RELOADING=1");
    auto failures = co_await try_reload("tokens", settings_.tokens, reload_tokens());
    failures += co_await try_reload("certificate", settings_.tls_cert, reload_certificate());
    if (!service_.engine.is_stopping) systemd::notify("READY=1");
    systemd::report_reload(failures);
  }

  /// With a token for each device, it would hold up every client if the reactor read the file or
  /// freed the old tokens. No worker does so, since a token must be revoked while all are busy.
  Task<> reload_tokens() {
    auto fresh = co_await asio::co_spawn(token_reader_, read_tokens(), asio::use_awaitable);
    asio::post(token_reader_, [old = service_.replace_tokens(std::move(fresh))] {});
  }

  Task<api::Tokens> read_tokens() const { co_return load_tokens(settings_); }

  Task<> reload_certificate() {
    certificate_ = load_certificate(settings_);
    co_return;
  }

  void begin_stopping() {
    log::info("stopping");
    systemd::notify("STOPPING=1");
    service_.engine.is_stopping = true;
    http_.drain();
    lines_.drain();
    wake_.notify();
  }

  Task<> stop() {
    const auto give_up_at = Clock::now() + service_.limits().shutdown;
    while (!http_.is_drained() || !lines_.is_drained() || !service_.engine.is_idle()) {
      if (Clock::now() >= give_up_at) {
        // A call to a frozen MongoDB cannot be interrupted, so its thread cannot be joined.
        log::warning("stopped with work unfinished");
        std::_Exit(EXIT_SUCCESS);
      }
      co_await sweep_and_sleep();
    }
  }

  /// The watchdog is fed from here, so that it starves if the reactor is stuck.
  Task<> sweep_and_sleep() {
    service_.sweep();
    http_.sweep();
    lines_.sweep();
    trim_heap();
    if (watchdog_) systemd::notify("WATCHDOG=1");
    if (auto status = service_.status(); status != status_) {
      status_ = std::move(status);
      systemd::notify("STATUS=" + status_);
    }
    auto pause = service_.engine.is_stopping ? sweep_interval_while_stopping : sweep_interval;
    if (watchdog_) pause = std::min(pause, *watchdog_ / 3);
    return wake_.wait(Clock::now() + pause);
  }

  /// By itself, malloc gives back only the top of an arena, so each would stay at its peak.
  void trim_heap() {
    if (Clock::now() < next_trim_) return;
    malloc_trim(0);
    next_trim_ = Clock::now() + trim_interval;
  }

  Clock::time_point next_trim_;
  ServerSettings settings_;
  std::optional<Certificate> certificate_;
  std::optional<Duration> watchdog_ = systemd::watchdog_timeout();
  std::string status_;
  std::vector<std::string> announcements_;
  asio::signal_set signals_;
  bool wants_reload_ = false;
  asio::thread_pool token_reader_{1};
  runtime::Event wake_;
  api::Service service_;
  Listener http_;
  Listener lines_;
};

}  // namespace

void check_address(std::string_view address, std::string_view field) {
  resolve_address(address, field);
}

api::Tokens check(const ServerSettings& settings) {
  plan_sockets(settings);
  auto tokens = load_tokens(settings);
  load_certificate(settings);
  return tokens;
}

void serve(ServerSettings settings) {
  // A log that has lost its reader must not end the server.
  std::signal(SIGPIPE, SIG_IGN);
  tune_malloc();
  const auto sockets = plan_sockets(settings);
  fit_to_descriptors(settings.service.limits, std::ranges::any_of(sockets, &Socket::is_http));
  asio::io_context reactor{1};
  check_reactor(reactor);
  auto tokens = load_tokens(settings);
  Server server{reactor.get_executor(), std::move(settings), sockets, std::move(tokens)};
  asio::co_spawn(reactor, server.run(), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  reactor.run();
  log::info("stopped");
}

}  // namespace riffle::net
