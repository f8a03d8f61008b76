#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "riffle/api/outbox.hpp"
#include "riffle/api/request.hpp"
#include "riffle/api/service.hpp"
#include "riffle/api/tokens.hpp"
#include "riffle/api/transport.hpp"
#include "riffle/base/budget.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"
#include "riffle/runtime/waiter.hpp"

namespace riffle::api {

/// How an op is answered.
enum class Answer : std::uint8_t {
  /// With one reply, before the next request starts.
  single,
  /// With one reply, while further such requests start. Their sender may well leave without it.
  pipelined,
  /// With many lines, for as long as the client likes. It is not slow for taking long.
  stream,
};

/// A request that is not yet answered.
struct Activity {
  /// From the table of ops or of routes. Empty for a request that names neither, or is not parsed
  /// yet.
  std::string_view op;
  Answer answer = Answer::single;
  Clock::time_point since;
};

/// What the rest of the server may know of one connected client.
struct ClientStatus {
  std::uint64_t number = 0;
  std::string_view protocol;
  const Transport& transport;
  const Outbox& outbox;
  std::shared_ptr<const Grant> grant;
  Instant connected = wall_time();
  std::uint64_t requests = 0;
  Clock::time_point last_request = Clock::now();
  /// The request whose handler is running.
  std::optional<Activity> running;
  /// The oldest of the pipelined requests whose replies are still to come.
  std::optional<Activity> oldest_pipelined;

  /// The oldest request that is not yet answered.
  const std::optional<Activity>& activity() const {
    return oldest_pipelined ? oldest_pipelined : running;
  }
};

using runtime::Priority;

/// A request of up to this size is parsed on the reactor, in a fraction of a millisecond.
inline constexpr std::size_t reactor_text_bytes = 32 * kibibyte;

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
  engine::Sender& sender() { return sender_; }
  /// Whether its puts are still to be waited for. They can be after it has gone.
  bool awaits_puts() const { return !waiter_.is_gone() || sender_.has_held_puts_back(); }
  Outbox& outbox() { return outbox_; }
  const Outbox& outbox() const { return outbox_; }
  ClientStatus& status() { return status_; }
  const ClientStatus& status() const { return status_; }

  /// Takes on the token's grant. Otherwise it becomes a guest, and throws `unauthorized`, or
  /// `overloaded` if the token may have no more connections.
  void authenticate(std::string_view token);
  void forget_token();
  /// After the tokens have been replaced.
  void renew_grant() { take_grant(service_.tokens.grant_for_digest(grant().digest)); }
  /// Its connection no longer counts against its token's quota.
  void leave_quota() { counted_.reset(); }
  /// Throws, and dismisses it, if it has been turned away.
  void check_has_place();

  const Grant& grant() const { return *status_.grant; }
  bool is_guest() const { return grant().role == Role::guest; }
  /// Its connection is to be closed, and nothing more of its input read.
  bool is_dismissed() const { return is_dismissed_; }
  void dismiss() { is_dismissed_ = true; }

  /// The longest request that it may send.
  std::size_t request_bytes() const;

  /// Counts what a request holds while it waits against the server's memory for input. Throws
  /// `overloaded` if there is no room.
  [[nodiscard]] Budget::Permit hold(std::size_t bytes) const;
  /// Counts what has been received and not yet read. Its connection may be closed to get that back.
  Budget::Permit& input() { return input_; }
  /// Counts so much there, or throws as `hold` does.
  void hold_input(std::size_t bytes);
  /// For a request of more than `reactor_text_bytes`: has the server's parser call `read`, which
  /// fills `tree` and `request`, and throws what that does.
  Task<> read_off_reactor(json::Tree& tree, Request& request, std::function<void()> read);

  /// Counts a stream against its listener's share for them, which leaves room for other requests.
  /// Throws `overloaded` if that is used up.
  [[nodiscard]] std::unique_ptr<runtime::Place> begin_stream();

  /// Throws `too_large` or `overloaded` unless a reply of this size can be held.
  void check_reply_size(std::size_t bytes) const;

  /// A request's time is measured from here, so a transport calls it before it parses one.
  void start_clock() { status_.last_request = Clock::now(); }

  /// Counts a request that has been answered, and logs it if it was slow.
  void record(const Activity& request, std::optional<Code> failure,
              const Request* details = nullptr);

  /// Has a worker call `work(store::Link&)`, which must own what it uses.
  auto run(Priority priority, Deadline deadline, auto work) {
    return waiter_.run(priority, deadline, engine().store.job(std::move(work)));
  }

  /// Likewise for `work(store::Link&, const store::CollectionPtr&)` on the request's collection.
  auto run_on_collection(Priority priority, const Request& request, auto work) {
    return waiter_.run(priority, request.deadline,
                       engine().store.job_on(request.collection, std::move(work)));
  }

  /// The scope that its token has now, and the collection's labels, with every change that is older
  /// than `age`. Without a scope it has them only if it `needs_labels`. Throws unless the token may
  /// read the collection.
  Task<ScopeAndLabels> scope_and_labels(std::string collection, bool needs_labels, Duration age,
                                        Deadline deadline);

  std::string last_cursor;
  /// What it is told if it came when there was no room for it.
  std::optional<Error> turned_away;

  // Its connection sets these.

  std::function<void()> close_connection = [] {};
  /// If it has been turned away, but could stay with the right token: tries to find it a place.
  std::function<bool()> claim_place;

private:
  static constexpr unsigned allowed_attempts = 3;

  void take_grant(std::shared_ptr<const Grant> grant);
  bool close_if_stalled(const char* limit);

  Service& service_;
  runtime::Waiter waiter_;
  Budget::Revocable input_;
  Budget::Revocable output_;
  /// For its token's quota of connections.
  std::optional<Budget::Permit> counted_;
  Outbox outbox_;
  ClientStatus status_;
  engine::Sender sender_;
  std::list<Client*>::iterator entry_;
  unsigned failed_attempts_ = 0;
  bool is_dismissed_ = false;
};

}  // namespace riffle::api
