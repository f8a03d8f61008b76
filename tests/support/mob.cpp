#include "support/mob.hpp"

#include <vector>

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

namespace riffle::testing {
namespace {

constexpr int max_wait_milliseconds = 500;

void allow_all_descriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

Mob::Mob(const Server& server, int size) {
  allow_all_descriptors();
  for (int i = 0; i < size; ++i) wires.emplace_back(server.port());
}

void Mob::push(std::string_view bytes, std::size_t times) const {
  std::vector<pollfd> sockets;
  sockets.reserve(wires.size());
  for (const auto& wire : wires) sockets.push_back({.fd = wire.descriptor(), .events = POLLOUT});
  std::vector<std::size_t> sent(sockets.size());
  for (auto left = sockets.size();
       left > 0 && poll(sockets.data(), sockets.size(), max_wait_milliseconds) > 0;) {
    for (std::size_t i = 0; i < sockets.size(); ++i) {
      if (sockets[i].revents == 0) continue;
      const auto rest = bytes.substr(sent[i] % bytes.size());
      const auto taken =
          send(sockets[i].fd, rest.begin(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (taken > 0) sent[i] += taken;
      if (taken < 0 ? errno == EAGAIN : sent[i] < bytes.size() * times) continue;
      sockets[i].fd = -1;
      --left;
    }
  }
}

std::string listed(std::string_view pattern, std::size_t count) {
  std::string list;
  for (std::size_t number = 0; number < count; ++number) {
    if (number > 0) list += ',';
    for (const char letter : pattern) {
      list += letter == '#' ? std::to_string(number) : std::string{letter};
    }
  }
  return list;
}

std::string put_of(std::string_view pattern, std::size_t count) {
  return R"({"op":"put","reports":[)" + listed(pattern, count) + "]}";
}

}  // namespace riffle::testing
