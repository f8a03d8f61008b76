#include "connections.hpp"

#include <sys/socket.h>

#include "riffle/base/limits.hpp"
#include "script.hpp"

namespace riffle::benchmark {

Connections::Connections(int port, std::size_t count) : unfinished_(count), chunk_(256 * kibibyte) {
  for (std::size_t i = 0; i < count; ++i) {
    sockets_.push_back({.fd = wires_.emplace_back(port).descriptor(), .events = POLLIN});
  }
}

bool Connections::receive(Duration max_wait, const OnLine& on_line) {
  if (poll(sockets_.data(), sockets_.size(), static_cast<int>(max_wait.count())) <= 0) return false;
  for (std::size_t i = 0; i < sockets_.size(); ++i) {
    if (sockets_[i].revents != 0) read_from(i, on_line);
  }
  return true;
}

void Connections::read_from(std::size_t connection, const OnLine& on_line) {
  const auto size = recv(sockets_[connection].fd, chunk_.data(), chunk_.size(), 0);
  verify(size > 0, "the server closed a connection");
  std::string_view bytes{chunk_.data(), static_cast<std::size_t>(size)};
  auto& unfinished = unfinished_[connection];
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    const auto rest_of_line = bytes.substr(0, end);
    on_line(connection, unfinished.empty() ? rest_of_line : unfinished.append(rest_of_line));
    unfinished.clear();
    bytes.remove_prefix(end + 1);
  }
  unfinished += bytes;
}

}  // namespace riffle::benchmark
