#pragma once

#include <memory>
#include <string>
#include <utility>

#include "riffle/service/arguments.hpp"
#include "riffle/service/reply.hpp"
#include "riffle/service/session.hpp"

namespace riffle::service {

/// One request, as its handler sees it.
class Call {
public:
  /// Reads the fields that every op takes, and checks that the client may use the collection.
  Call(Session& client, const Op& op, json::Value request, std::string id);

  const Limits& limits() const { return service.limits(); }

  template <class Work>
  auto on_worker(Priority priority, Work work) {
    return session.waiter().run(priority, deadline, std::move(work));
  }

  /// Sends a line of success. Throws `too_large` or `overloaded` instead if it cannot be held.
  void reply(std::invocable<json::Writer&> auto write_members) {
    send(reply_line(id_, [&](json::Writer& out) { write_members(out.member("ok", true)); }));
  }

  void reply() {
    reply([](json::Writer& /*out*/) {});
  }

  /// Commits the put. The session answers it when it is done.
  void submit(std::shared_ptr<Put> put);

  /// For an answer of several lines: waits for the client to read, then starts the timeout anew.
  Task<> next_line();
  /// Whether an answer that has no end of its own should end now.
  bool is_interrupted() const;

  Service& service;
  Session& session;
  const Arguments arguments;
  const std::string collection;
  const TimeReader times;
  const Duration timeout;
  Deadline deadline;

private:
  void authorize() const;
  void send(std::string line);

  const Op& op_;
  std::string id_;
};

}  // namespace riffle::service
