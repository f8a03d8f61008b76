#pragma once

#include <list>
#include <memory>
#include <optional>

#include "riffle/base/time.hpp"
#include "riffle/runtime/task.hpp"

namespace riffle::runtime {

/// What one coroutine sleeps on until something it waits for may have changed. A notice is not
/// remembered, so the coroutine checks its condition before each wait. For the reactor's thread.
class Event {
public:
  explicit Event(const asio::any_io_executor& executor);
  ~Event();

  Task<> wait(Deadline deadline = Deadline::max());
  void notify();

private:
  struct Timer;

  std::unique_ptr<Timer> timer_;
  bool waiting_ = false;
};

/// Notifies any number of events.
class Broadcast {
public:
  class Subscription {
  public:
    Subscription(Broadcast& broadcast, Event& event)
        : events_(broadcast.events_), entry_(events_.insert(events_.end(), &event)) {}
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription() { events_.erase(entry_); }

  private:
    std::list<Event*>& events_;
    std::list<Event*>::iterator entry_;
  };

  void notify() const {
    for (auto* event : events_) event->notify();
  }

private:
  std::list<Event*> events_;
};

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
