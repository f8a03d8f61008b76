#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/mongod.hpp"

namespace riffle::testing {

class HttpBridge;

/// A blocking connection to a port on loopback. A read that takes a minute throws.
class Wire {
public:
  /// Given the port of the same server's HTTP API, `ask` sends there whatever HTTP can carry, until
  /// the test does something that only the line protocol can.
  explicit Wire(int port, std::optional<int> api_port = {});
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  /// Exactly these bytes.
  void send(std::string_view bytes) const;
  void half_close() const;
  /// For a caller that does all of the reading itself.
  int descriptor() const { return socket_; }

  /// Nothing once the server has closed the connection.
  std::optional<std::string> read_line();
  Json read() { return parse(read_line().value()); }

  Json ask(std::string_view line);
  /// Sends `request`, which may be just the name of an op, with the members of `more` added.
  Json ask(std::string_view request, const boost::json::object& more);
  /// As `ask`, but throws unless the reply is a success.
  Json ok(std::string_view request, const boost::json::object& more = {});
  /// The reply's error code, or `ok`.
  std::string code(std::string_view request, const boost::json::object& more = {});

private:
  void write(std::string_view bytes) const;

  int socket_;
  std::string received_;
  std::size_t consumed_ = 0;
  mutable std::unique_ptr<HttpBridge> bridge_;
  /// Replies that came over HTTP, and have not been read.
  std::deque<std::string> bridged_;
};

}  // namespace riffle::testing
