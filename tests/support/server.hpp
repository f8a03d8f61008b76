#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/wire.hpp"

namespace riffle::testing {

/// A sanitizer multiplies both memory and time.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool is_sanitized = true;
#elif defined(__has_feature)
inline constexpr bool is_sanitized =
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
inline constexpr bool is_sanitized = false;
#endif

/// The `riffle` of this build.
std::string riffle_binary();
/// The same, but with a clock that `Server::skip` can move.
std::string skipping_binary();

/// A running `riffle serve` on loopback.
class Server {
public:
  explicit Server(std::string mongo_uri, std::vector<std::string> flags = {},
                  std::string binary = riffle_binary());
  ~Server();

  /// Returns once it listens. After a `kill`, it starts again on the same port.
  void start();
  void kill() { process_.reset(); }
  /// Returns once it has shut down in order, and so given up its leases.
  void stop();
  /// Moves the clock of a `skipping_binary` forward. MongoDB's stays, and so does the time of day.
  void skip(std::chrono::milliseconds length) const;

  /// Sends a request, and once `is_stuck` holds, skips past its deadline. Returns the reply's
  /// error.
  Json time_out(std::string_view request, const std::function<bool()>& is_stuck) const;

  Process& process() { return *process_; }

  int port() const { return port_.number(); }
  std::string address() const { return "127.0.0.1:" + std::to_string(port()); }

  /// A connection for the test's conversation, over the transport that this run is to use.
  Wire connect() const;

private:
  std::string binary_;
  std::string mongo_uri_;
  std::vector<std::string> flags_;
  ReservedPort port_;
  std::optional<ReservedPort> api_port_;
  std::optional<Process> process_;
};

/// A new database, a server in front of it, and a connection to that.
struct Stack {
  explicit Stack(std::vector<std::string> flags = {}, std::string binary = riffle_binary())
      : server(database.uri(), std::move(flags), std::move(binary)) {}

  Database database;
  Server server;
  Wire wire = server.connect();
};

struct SkippingStack : Stack {
  SkippingStack() : Stack({}, skipping_binary()) {}
};

}  // namespace riffle::testing
