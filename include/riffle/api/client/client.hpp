#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/api/request.hpp"
#include "riffle/api/service.hpp"
#include "riffle/runtime/waiter.hpp"

namespace riffle::api {

using runtime::Priority;

/// One connected client, whatever it speaks: who it is, what it may do, and what it is doing.
class Client {
public:
  Client(Service& service, const Transport& transport, std::string_view protocol);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  Service& service() const { return service_; }
  engine::Engine& engine() const { return service_.engine; }
  runtime::Waiter& waiter() { return waiter_; }
  Outbox& outbox() { return outbox_; }
  const Outbox& outbox() const { return outbox_; }
  ClientStatus& status() { return status_; }
  const ClientStatus& status() const { return status_; }

  /// Takes on the token's grant. For an unknown one it becomes a guest, and throws `unauthorized`.
  void authenticate(std::string_view token);
  void forget_token() { status_.grant = service_.tokens.grant_for_digest({}); }

  const Grant& grant() const { return *status_.grant; }
  bool is_guest() const { return grant().role == Role::guest; }
  /// Its connection is to be closed, and nothing more of its input read.
  bool is_dismissed() const { return is_dismissed_; }
  void dismiss() { is_dismissed_ = true; }

  /// The one check that every op and route passes. Throws `unauthorized` or `forbidden`.
  void authorize(Role needed, std::optional<std::string_view> collection = {}) const;

  /// The longest request that it may send.
  std::size_t request_bytes() const;

  /// Counts what a request holds while it waits against the server's memory for input. Throws
  /// `overloaded` if there is no room.
  [[nodiscard]] Budget::Permit hold(std::size_t bytes) const;
  /// Likewise for a parsed request, and the copies that its handler makes.
  [[nodiscard]] Budget::Permit hold(json::Value request) const;

  /// Counts a stream against its listener's share for them, which leaves room for other requests.
  /// Throws `overloaded` if that is used up.
  [[nodiscard]] Budget::Permit begin_stream() const;

  /// Throws `too_large` or `overloaded` unless a reply of this size can be held.
  void check_reply_size(std::size_t bytes) const;

  /// A request's time is measured from here, so a transport calls it before it parses one.
  void start_clock() { status_.last_request = Clock::now(); }

  /// Counts a request that has been answered, and logs it if it was slow.
  void record(const Activity& request, std::optional<Code> failure,
              std::optional<json::Value> arguments = {});

  /// Has a worker call `work(store::Link&)`, which must own what it uses.
  auto run(Priority priority, Deadline deadline, auto work) {
    return waiter_.run(priority, deadline, engine().store.job(std::move(work)));
  }

  /// Likewise for `work(store::Link&, const store::CollectionPtr&)` on the request's collection.
  auto run_on_collection(Priority priority, const Request& request, auto work) {
    return waiter_.run(priority, request.deadline,
                       engine().store.job_on(request.collection, std::move(work)));
  }

  /// Its cursors belong to this: the digest of the last token that it showed.
  std::string cursor_owner;
  std::string last_cursor;
  /// What it is told if it came when there was no room for it.
  std::optional<Error> turned_away;

private:
  static constexpr unsigned allowed_attempts = 3;

  Service& service_;
  runtime::Waiter waiter_;
  Outbox outbox_;
  ClientStatus status_;
  std::list<ClientStatus*>::iterator entry_;
  unsigned failed_attempts_ = 0;
  bool is_dismissed_ = false;
};

}  // namespace riffle::api
