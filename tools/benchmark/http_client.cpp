#include "http_client.hpp"

#include <array>

#include <fmt/core.h>
#include <unistd.h>

#include "riffle/base/text.hpp"
#include "script.hpp"
#include "support/wire.hpp"

namespace riffle::benchmark {

std::string http_post(std::string_view target, std::string_view body, std::string_view headers) {
  return fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}",
                     target, headers, body.size(), body);
}

void send_batches(int port, std::span<const std::string> batches) {
  testing::Wire wire{port};
  for (const auto& batch : batches) {
    wire.send(batch);
    const auto status = wire.read_line().value();
    verify(status.starts_with("HTTP/1.1 204"), status);
    while (wire.read_line().value() != "\r") continue;
  }
}

// With HTTP/1.0 the reply comes in one piece, which ends where the connection does.
std::string post_form(int port, std::string_view path, std::string_view name,
                      std::string_view value) {
  auto form = std::string{name} + '=';
  for (const char byte : value) form += '%' + to_hex({&byte, 1});
  const testing::Wire wire{port};
  wire.send(
      fmt::format("POST {} HTTP/1.0\r\nContent-Type: application/x-www-form-urlencoded\r\n"
                  "Content-Length: {}\r\n\r\n{}",
                  path, form.size(), form));
  std::string reply;
  std::array<char, 65'536> chunk{};
  for (ssize_t size = 0; (size = ::read(wire.descriptor(), chunk.data(), chunk.size())) > 0;)
    reply.append(chunk.data(), size);
  verify(reply.find(" 200 ") == 8, reply.substr(0, 400));
  return reply.substr(reply.find("\r\n\r\n") + 4);
}

}  // namespace riffle::benchmark
