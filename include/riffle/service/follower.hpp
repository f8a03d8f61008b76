#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <stop_token>
#include <thread>

#include "riffle/service/event.hpp"

namespace riffle::store {
class Database;
class Link;
}  // namespace riffle::store

namespace riffle::service {

/// The threads that follow change streams, one each, since a stream blocks while it waits.
class Followers {
public:
  /// Runs a function on the reactor, unless the follower has been stopped by then, and waits.
  using Deliver = std::function<void(std::function<void()>)>;

  struct Work {
    /// Runs on the thread. It ends by an exception, such as the link's when it is stopped.
    std::function<void(store::Link&, const Deliver&)> follow;
    /// Runs on the reactor with that exception, unless the follower was stopped.
    std::function<void(std::exception_ptr)> failed;
  };

  /// Stops its follower when it dies, without waiting for it.
  class Handle {
  public:
    explicit Handle(std::stop_source stop) : stop_(std::move(stop)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { stop_.request_stop(); }

  private:
    std::stop_source stop_;
  };

  Followers(asio::any_io_executor reactor, store::Database& database)
      : reactor_(std::move(reactor)), database_(database) {}

  std::unique_ptr<Handle> start(Work work);

  /// Joins the threads that have ended.
  void reap();
  std::size_t count() const { return threads_.size(); }

private:
  struct Thread {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  void run(const Work& work, const std::stop_token& stop);

  asio::any_io_executor reactor_;
  store::Database& database_;
  std::list<Thread> threads_;
};

}  // namespace riffle::service
