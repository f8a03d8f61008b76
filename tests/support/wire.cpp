#include "support/wire.hpp"

#include <array>
#include <system_error>
#include <utility>

#include <boost/json/serialize.hpp>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "support/http_bridge.hpp"

namespace riffle::testing {

Wire::Wire(int port, std::optional<int> api_port)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const timeval timeout{.tv_sec = 60};
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const std::system_error error{errno, std::system_category(), "connect"};
    close(socket_);
    throw std::system_error{error};
  }
  if (api_port) bridge_ = std::make_unique<HttpBridge>(*api_port);
}

Wire::~Wire() { close(socket_); }

void Wire::send(std::string_view bytes) const {
  bridge_.reset();
  write(bytes);
}

void Wire::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto sent =
        TEMP_FAILURE_RETRY(::send(socket_, bytes.begin(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) throw std::system_error{errno, std::system_category(), "send"};
    bytes.remove_prefix(sent);
  }
}

void Wire::half_close() const { shutdown(socket_, SHUT_WR); }

std::optional<std::string> Wire::read_line() {
  if (!bridged_.empty()) {
    auto line = std::move(bridged_.front());
    bridged_.pop_front();
    return line;
  }
  auto newline = received_.find('\n', consumed_);
  while (newline == std::string::npos) {
    received_.erase(0, std::exchange(consumed_, 0));
    std::array<char, 1 << 16> chunk;
    const auto size = TEMP_FAILURE_RETRY(recv(socket_, chunk.data(), chunk.size(), 0));
    if (size == 0 || (size < 0 && errno == ECONNRESET)) return std::nullopt;
    if (size < 0) throw std::system_error{errno, std::system_category(), "recv"};
    received_.append(chunk.data(), size);
    newline = received_.find('\n', received_.size() - size);
  }
  const auto start = std::exchange(consumed_, newline + 1);
  return received_.substr(start, newline - start);
}

Json Wire::ask(std::string_view line) {
  if (bridge_) bridged_ = bridge_->carry(line);
  if (bridged_.empty()) write(std::string{line} + '\n');
  return read();
}

Json Wire::ask(std::string_view request, const boost::json::object& more) {
  if (more.empty()) return ask(request);
  auto whole =
      request.starts_with('{') ? parse(request).as_object() : boost::json::object{{"op", request}};
  for (const auto& [key, value] : more) whole[key] = value;
  return ask(serialize(whole));
}

Json Wire::ok(std::string_view request, const boost::json::object& more) {
  auto reply = ask(request, more);
  if (reply.at("ok").as_bool()) return reply;
  throw std::runtime_error{std::string{request.substr(0, 300)} + " got " + serialize(reply)};
}

std::string Wire::code(std::string_view request, const boost::json::object& more) {
  const auto reply = ask(request, more);
  return reply.at("ok").as_bool() ? "ok" : reply.at("error").at("code").as_string().c_str();
}

}  // namespace riffle::testing
