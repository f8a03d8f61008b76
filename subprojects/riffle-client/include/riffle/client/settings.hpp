#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "riffle/client/error.hpp"

namespace riffle::client {

struct Settings {
  std::string host = "127.0.0.1";
  std::uint16_t port = 7410;
  /// Sent as `auth` on each new connection, unless empty.
  std::string token;
  /// The server's certificate must name `host`.
  bool tls = false;
  /// A PEM file of authorities to trust in place of the system's. Turns `tls` on.
  std::string tls_ca;

  /// The most requests on the wire at once. Later ones wait their turn.
  std::size_t window = 32;
  /// How long the server may take over one request.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  /// How long to keep trying without progress. A server that never answered is tried only once.
  std::chrono::milliseconds retry_for = std::chrono::minutes{1};
  /// Told the cause at the start of each run of retries. Must not throw.
  std::function<void(const Error&)> on_retry;
};

}  // namespace riffle::client
