#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/wire.hpp"

namespace riffle::testing {

/// The `riffle` of this build.
std::string riffle_binary();

/// A running `riffle serve` on loopback.
class Server {
public:
  explicit Server(std::string mongo_uri, std::vector<std::string> flags = {});

  /// Returns once it listens. After a `kill`, it starts again on the same port.
  void start();
  void kill() { process_.reset(); }
  Process& process() { return *process_; }

  int port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

private:
  std::string mongo_uri_;
  std::vector<std::string> flags_;
  int port_ = free_port();
  std::optional<Process> process_;
};

/// A new database, a server in front of it, and a connection to that.
struct Stack {
  explicit Stack(std::vector<std::string> flags = {}) : server(database.uri(), std::move(flags)) {}

  Database database;
  Server server;
  Wire wire{server.port()};
};

}  // namespace riffle::testing
