#pragma once

#include <list>
#include <memory>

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

}  // namespace riffle::runtime
