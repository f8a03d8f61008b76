#pragma once

#include <list>
#include <optional>

#include "riffle/runtime/event.hpp"

namespace riffle::runtime {

/// Lets coroutines through in order, for two milliseconds at a time, and then lets the reactor
/// serve its sockets. It is for work that a thousand clients may have ready at the same moment.
class Turnstile {
public:
  explicit Turnstile(asio::any_io_executor reactor) : reactor_(std::move(reactor)) {}

  /// The caller's turn lasts until it next suspends.
  Task<> pass(Event& event);

private:
  bool has_time() const { return !round_ends_ || Clock::now() < *round_ends_; }
  void schedule_round();

  asio::any_io_executor reactor_;
  std::list<Event*> queue_;
  /// Absent until someone has passed in this round.
  std::optional<Deadline> round_ends_;
};

}  // namespace riffle::runtime
