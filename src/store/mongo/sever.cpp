#include "riffle/store/mongo/sever.hpp"

#include <cstring>
#include <filesystem>
#include <string>

#include <fcntl.h>
#include <netdb.h>
#include <unistd.h>

#include "riffle/base/text.hpp"
#include "riffle/store/mongo/driver.hpp"

namespace riffle::store {
namespace {

bool is_connected_to(int socket, const addrinfo* addresses) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  if (getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) != 0) return false;
  for (const auto* next = addresses; next != nullptr; next = next->ai_next) {
    if (next->ai_addrlen == size && std::memcmp(next->ai_addr, &peer, size) == 0) return true;
  }
  return false;
}

// Through a copy, because another thread may close the descriptor and reuse its number.
void sever_if_connected(int descriptor, const addrinfo* addresses) {
  if (!is_connected_to(descriptor, addresses)) return;
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return;
  if (is_connected_to(copy, addresses)) shutdown(copy, SHUT_RDWR);
  close(copy);
}

}  // namespace

void sever_connections(const char* host, std::uint16_t port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host, std::to_string(port).c_str(), &hints, &found) != 0) return;
  const Handle<addrinfo, freeaddrinfo> addresses{found};
  std::error_code failure;
  for (std::filesystem::directory_iterator entry{"/proc/self/fd", failure}; entry != end(entry);
       entry.increment(failure)) {
    const auto descriptor = to_number<int>(entry->path().filename().native());
    if (descriptor) sever_if_connected(*descriptor, addresses.get());
  }
}

}  // namespace riffle::store
