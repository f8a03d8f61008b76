#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace riffle::client {

enum class Code : std::uint8_t {
  /// A code from a server that is newer than this library.
  other,
  /// What answered is not a riffle server.
  bad_reply,
  /// TLS could not be set up, or the server's certificate was not accepted.
  untrusted,

  // The server's own codes. A connection that fails is `unavailable` too.
  bad_json,
  bad_request,
  unknown_op,
  too_large,
  unauthorized,
  forbidden,
  no_collection,
  layout_mismatch,
  bad_bookmark,
  cursor_gone,
  conflict,
  partial,
  unsupported,
  history_lost,
  internal,
  overloaded,
  timeout,
  unavailable,
};

class Error : public std::runtime_error {
public:
  Error(Code code, const std::string& message, std::string field = {}, bool retry = false)
      : std::runtime_error(message), code_(code), field_(std::move(field)), retry_(retry) {}

  Code code() const { return code_; }
  /// The part of the request that is at fault, if one is.
  const std::string& field() const { return field_; }
  /// Whether the same request may succeed later.
  bool retry() const { return retry_; }

private:
  Code code_;
  std::string field_;
  bool retry_;
};

}  // namespace riffle::client
