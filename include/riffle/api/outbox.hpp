#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"

namespace riffle::api {

/// One connection's unsent replies. Small ones are gathered so that they leave in few writes.
class Outbox {
public:
  explicit Outbox(Budget::Permit& memory) : memory_(memory) {}

  /// Whether the next request may start. A reader that falls behind holds up its own requests.
  bool has_room() const;
  /// Whether the server can afford to hold a reply of this size.
  bool can_afford(std::size_t bytes) const;

  /// The error for a reply that it cannot afford.
  static Error full();

  void add(std::string line);
  /// Sends the opening brace of the next reply early, and after that a space now and then. If the
  /// peer has gone, that write fails.
  void send_ahead();

  bool has_waiting() const { return !waiting_.empty(); }
  /// What is waiting. Its bytes still count until they are reported as sent.
  std::vector<std::string> take() { return std::exchange(waiting_, {}); }
  void mark_sent(std::size_t bytes) { memory_.resize(memory_.size() - bytes); }
  std::size_t unsent_bytes() const { return memory_.size(); }

private:
  void append(std::string line);

  Budget::Permit& memory_;
  std::vector<std::string> waiting_;
  std::optional<Clock::time_point> sent_ahead_at_;
};

}  // namespace riffle::api
