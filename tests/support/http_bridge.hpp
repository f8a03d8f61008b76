#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "support/wire.hpp"

namespace riffle::testing {

/// Whether the tests' conversations go over HTTP, as `tools/test --on http` asks.
bool converses_over_http();

/// Carries requests of the line protocol to `/v1`, and remembers what a connection would: the token
/// and the last cursor.
class HttpBridge {
public:
  explicit HttpBridge(int port) : port_(port) {}

  /// The lines of the reply. None if the request is for the line protocol alone: it is malformed or
  /// an `auth`, or a `watch` has begun, which the next request on that connection is to end.
  std::deque<std::string> carry(std::string_view line);

private:
  std::deque<std::string> post(std::string_view op, std::string_view body);

  int port_;
  std::optional<Wire> wire_;
  std::string token_;
  std::string cursor_;
  bool has_watched_ = false;
};

}  // namespace riffle::testing
