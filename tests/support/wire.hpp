#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/mongod.hpp"

namespace riffle::testing {

/// A blocking connection to a port on loopback. A read that takes a minute throws.
class Wire {
public:
  explicit Wire(int port);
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
  int socket_;
  std::string received_;
  std::size_t consumed_ = 0;
};

}  // namespace riffle::testing
