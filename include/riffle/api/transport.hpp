#pragma once

#include <optional>
#include <string>

#include "riffle/base/time.hpp"

namespace riffle::api {

/// What is known of a client's socket.
struct Transport {
  std::string address;
  bool is_encrypted = false;
  Clock::time_point accepted = Clock::now();
  /// When the peer last began a request, sent another KiB of one, or was written to.
  std::optional<Clock::time_point> last_progress;
  /// Since when the peer has left a request half sent, if it has.
  std::optional<Clock::time_point> awaiting_rest_since;
  /// Since when a write has waited for the peer to read, if one does.
  std::optional<Clock::time_point> writing_since;

  std::optional<Clock::time_point> stalled_since() const {
    return writing_since ? writing_since : awaiting_rest_since;
  }
};

}  // namespace riffle::api
