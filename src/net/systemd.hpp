#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/time.hpp"

/// Without systemd, none of this has any effect.
namespace riffle::net::systemd {

struct Inherited {
  int descriptor = -1;
  /// Its `FileDescriptorName=`.
  std::string name;
};

/// Throws if one is not a listening TCP socket.
std::vector<Inherited> inherited_sockets();

/// Sends lines such as `READY=1`.
void notify(const std::string& state);

/// Leaves the outcome of a reload for `riffle-reload`, in the service's `RuntimeDirectory=`. An
/// empty text means success.
void report_reload(std::string_view failures);

/// How long the watchdog waits to be fed, if there is one.
std::optional<Duration> watchdog_timeout();

/// Whether the file is a copy that systemd made when it started the service.
bool is_credential(std::string_view path);

}  // namespace riffle::net::systemd
