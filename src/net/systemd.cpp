#include "net/systemd.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

#include <systemd/sd-daemon.h>

#include "riffle/base/error.hpp"
#include "riffle/base/log.hpp"

namespace riffle::net::systemd {

std::vector<Inherited> inherited_sockets() {
  char** names = nullptr;
  const int count = sd_listen_fds_with_names(0, &names);
  if (count < 0) throw bad_field("LISTEN_FDS", "does not describe the sockets that were passed");
  const std::unique_ptr<void, decltype(&std::free)> list{static_cast<void*>(names), &std::free};
  std::vector<Inherited> sockets;
  for (int i = 0; i < count; ++i) {
    const std::unique_ptr<char, decltype(&std::free)> name{names[i], &std::free};
    sockets.push_back({SD_LISTEN_FDS_START + i, name.get()});
  }
  for (const auto& socket : sockets) {
    if (sd_is_socket_inet(socket.descriptor, AF_UNSPEC, SOCK_STREAM, 1, 0) <= 0) {
      throw bad_field("an inherited socket", "must be a listening TCP socket, with Accept=no");
    }
  }
  return sockets;
}

void notify(const std::string& state) { sd_notify(0, state.c_str()); }

// It is renamed into place, so that the script never finds it half written.
void report_reload(std::string_view failures) {
  const char* folder = secure_getenv("RUNTIME_DIRECTORY");
  if (folder == nullptr) return;
  const auto path = std::string{folder} + "/riffle-reloaded";
  const auto draft = path + ".new";
  if (!(std::ofstream{draft} << failures << std::flush) ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    log::error("cannot write {}", path);
  }
}

std::optional<Duration> watchdog_timeout() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return std::chrono::ceil<Duration>(std::chrono::microseconds{microseconds});
}

bool is_credential(std::string_view path) {
  const char* folder = secure_getenv("CREDENTIALS_DIRECTORY");
  return folder != nullptr && path.starts_with(std::string{folder} + '/');
}

}  // namespace riffle::net::systemd
