#pragma once

#include <deque>

#include "riffle/runtime/event.hpp"

namespace riffle::runtime {

/// Lets coroutines through one at a time, in order, and lets the reactor serve its sockets after
/// each. It is for work that a thousand clients may have ready at the same moment.
class Turnstile {
public:
  explicit Turnstile(asio::any_io_executor reactor) : reactor_(std::move(reactor)) {}

  /// The caller's turn lasts until it next suspends.
  Task<> pass(Event& event);

private:
  void admit_next();

  asio::any_io_executor reactor_;
  /// The first one has its turn. It is null once that has begun.
  std::deque<Event*> queue_;
};

}  // namespace riffle::runtime
