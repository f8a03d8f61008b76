#include "riffle/net/server.hpp"

#include <csignal>
#include <cstdlib>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/ostream.h>
#include <sys/resource.h>

#include "riffle/base/log.hpp"
#include "riffle/net/listener.hpp"

namespace riffle::net {
namespace {

constexpr Duration sweep_interval{250};
/// For MongoDB's connections, the listeners and the like.
constexpr std::size_t own_descriptors = 128;

/// Takes all the file descriptors it may, and lowers the limit on connections to suit, so that a
/// client past it is told so instead of being left to wait.
void fit_to_descriptors(Limits& limits) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const auto spare = files.rlim_max - std::min<rlim_t>(own_descriptors, files.rlim_max / 2);
  if (limits.connections <= spare) return;
  limits.connections = spare;
  log::warning("the limit of {} open files leaves room for {} connections", files.rlim_max, spare);
}

void check_reactor(asio::io_context& reactor) {
  try {
    const asio::steady_timer first_use{reactor};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error{
        fmt::format("the kernel refuses {} ({}); allow it, or build with -Dio_uring=disabled",
                    service::io_backend(), error.code().message())};
  }
}

class Server {
public:
  Server(asio::io_context& reactor, ServerSettings settings)
      : reactor_(reactor),
        signals_(reactor, SIGTERM, SIGINT),
        sweep_timer_(reactor),
        service_(reactor.get_executor(), std::move(settings.service)),
        listener_(settings.listen, service_) {}

  void run() {
    log::info("riffle {} listens on {} ({})", service::version(),
              fmt::streamed(listener_.endpoint()), service::io_backend());
    signals_.async_wait([this](const auto& /*error*/, int /*signal*/) { begin_shutdown(); });
    asio::co_spawn(reactor_, listener_.run(), [this](const std::exception_ptr& failure) {
      if (failure) std::rethrow_exception(failure);
      is_drained_ = true;
      sweep_timer_.cancel();
    });
    sweep();
    reactor_.run();
    log::info("stopped");
  }

private:
  void begin_shutdown() {
    log::info("stopping");
    give_up_at_ = Clock::now() + service_.limits().shutdown;
    service_.is_stopping = true;
    listener_.drain();
  }

  void sweep() {
    service_.sweep();
    listener_.close_stalled();
    if (is_drained_ && service_.is_idle()) return;
    if (Clock::now() >= give_up_at_) {
      // A call to a frozen MongoDB cannot be interrupted, so its thread cannot be joined.
      log::warning("stopped with work unfinished");
      std::_Exit(EXIT_SUCCESS);
    }
    sweep_timer_.expires_after(sweep_interval);
    sweep_timer_.async_wait([this](const auto& /*error*/) { sweep(); });
  }

  asio::io_context& reactor_;
  asio::signal_set signals_;
  asio::steady_timer sweep_timer_;
  service::Service service_;
  Listener listener_;
  Deadline give_up_at_ = Deadline::max();
  bool is_drained_ = false;
};

}  // namespace

void serve(ServerSettings settings) {
  // A log that has lost its reader must not end the server.
  std::signal(SIGPIPE, SIG_IGN);
  fit_to_descriptors(settings.service.limits);
  asio::io_context reactor{1};
  check_reactor(reactor);
  Server{reactor, std::move(settings)}.run();
}

}  // namespace riffle::net
