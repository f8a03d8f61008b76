#include "support/proxy.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

namespace riffle::testing {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void turn_on(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

bool send_whole(int socket, std::string_view bytes) {
  return std::cmp_equal(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size());
}

}  // namespace

Proxy::Proxy(int server_port, Options options)
    : server_port_(server_port),
      options_(std::move(options)),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const auto address = loopback(port_.number());
  turn_on(listener_, SOL_SOCKET, SO_REUSEADDR);
  if (bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_, SOMAXCONN) != 0) {
    throw std::system_error{errno, std::system_category(), "the proxy cannot listen"};
  }
  acceptor_ = std::jthread{[this] { accept_all(); }};
}

Proxy::~Proxy() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  for (auto& connection : connections_) {
    shutdown(connection.client, SHUT_RDWR);
    shutdown(connection.server, SHUT_RDWR);
    connection.to_server.join();
    connection.to_client.join();
    close(connection.client);
    close(connection.server);
  }
}

void Proxy::on_next(std::string text, std::function<Fate()> action) {
  const std::scoped_lock lock{mutex_};
  traps_.emplace_back(std::move(text), std::move(action));
}

std::function<bool()> Proxy::silence_next(const std::string& text) {
  const auto is_met = std::make_shared<std::atomic<bool>>(false);
  silence_while_held(text, is_met);
  return [is_met] { return is_met->load(); };
}

void Proxy::silence_while_held(const std::string& text,
                               const std::weak_ptr<std::atomic<bool>>& is_met) {
  on_next(text, [this, text, is_met] {
    const auto held = is_met.lock();
    if (!held) return Fate::pass;
    silence_while_held(text, is_met);
    *held = true;
    return Fate::go_silent;
  });
}

std::size_t Proxy::connections() const {
  const std::scoped_lock lock{mutex_};
  return connections_.size();
}

void Proxy::accept_all() {
  for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const auto address = loopback(server_port_);
    turn_on(client, IPPROTO_TCP, TCP_NODELAY);
    turn_on(server, IPPROTO_TCP, TCP_NODELAY);
    // If this fails, so does the first read, which ends the client's connection.
    if (server >= 0 &&
        connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
      send_whole(server, options_.preamble);
    }
    const std::scoped_lock lock{mutex_};
    connections_.push_back({client, server,
                            std::jthread{[=, this] { carry(client, server, true); }},
                            std::jthread{[=, this] { carry(server, client, false); }}});
  }
}

void Proxy::carry(int from, int to, bool is_from_client) {
  std::vector<char> buffer(1 << 20);
  auto fate = Fate::pass;
  bool continues_message = false;
  for (ssize_t size = 0; (size = recv(from, buffer.data(), buffer.size(), 0)) > 0;) {
    const std::string_view bytes{buffer.data(), static_cast<std::size_t>(size)};
    if (is_from_client && fate == Fate::pass) fate = fate_of(bytes);
    if (fate == Fate::reset) break;
    if (fate == Fate::go_silent) continue;
    // What was waiting behind the last piece has been delayed with it.
    if (!continues_message) std::this_thread::sleep_for(options_.delay);
    pollfd more{from, POLLIN};
    continues_message = poll(&more, 1, 0) > 0;
    if (!send_whole(to, bytes)) break;
  }
  shutdown(from, SHUT_RDWR);
  shutdown(to, SHUT_RDWR);
}

Proxy::Fate Proxy::fate_of(std::string_view sent) {
  std::unique_lock lock{mutex_};
  const auto trap = std::ranges::find_if(
      traps_, [sent](auto& each) { return sent.find(each.first) != std::string_view::npos; });
  if (trap == traps_.end()) return Fate::pass;
  const auto action = std::move(trap->second);
  traps_.erase(trap);
  lock.unlock();
  return action();
}

}  // namespace riffle::testing
