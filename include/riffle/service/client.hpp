#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/codec/json_tree.hpp"
#include "riffle/service/outbox.hpp"
#include "riffle/service/service.hpp"
#include "riffle/service/waiter.hpp"

namespace riffle::service {

/// What is known of a client's socket.
struct Transport {
  std::string address;
  bool is_encrypted = false;
  /// Since when the peer has left a request half sent, if it has.
  std::optional<Clock::time_point> awaiting_rest_since;
  /// Since when a write has waited for the peer to read, if one does.
  std::optional<Clock::time_point> writing_since;

  std::optional<Clock::time_point> stalled_since() const {
    return writing_since ? writing_since : awaiting_rest_since;
  }
};

struct Activity {
  /// From the table of ops or of routes. Empty for a request that names neither.
  std::string_view op;
  Clock::time_point since;
  /// It answers with many lines, so it is not slow for taking long.
  bool is_streaming = false;
};

/// One connected client, whatever it speaks: who it is, what it may do, and what it is doing.
class Client {
public:
  Client(Service& service, const Transport& transport, std::string_view protocol);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client();

  /// Takes on the token's grant. For an unknown one it becomes a guest, and throws `unauthorized`.
  void authenticate(std::string_view token);
  /// Looks its token up again.
  void renew_grant() { grant_ = service_.tokens.grant_for_digest(grant_->digest); }
  const Grant& grant() const { return *grant_; }
  bool is_guest() const { return grant_->role == Role::guest; }
  /// It has tried too many unknown tokens, and its connection is to be closed.
  bool is_dismissed() const { return failed_attempts_ >= allowed_attempts; }

  /// The one check that every op and route passes. Throws `unauthorized` or `forbidden`.
  void authorize(Role needed, std::optional<std::string_view> collection = {}) const;

  /// Counts what a request holds while it waits against the server's memory for input. Throws
  /// `overloaded` if there is no room.
  [[nodiscard]] Budget::Permit hold(std::size_t bytes) const;
  /// Likewise for a parsed request, and the copies that its handler makes.
  [[nodiscard]] Budget::Permit hold(json::Value request) const;

  /// Throws `too_large` or `overloaded` unless a reply of this size can be held.
  void check_reply_size(std::size_t bytes) const;

  /// The oldest request that is not yet answered.
  virtual std::optional<Activity> activity() const;

  Service& service() const { return service_; }
  const Transport& transport() const { return transport_; }
  std::string_view protocol() const { return protocol_; }
  std::uint64_t number() const { return number_; }
  Instant connected() const { return connected_; }
  std::uint64_t requests() const { return requests_; }
  Clock::time_point last_request() const { return current_.since; }
  Waiter& waiter() { return waiter_; }
  Outbox& outbox() { return outbox_; }
  const Outbox& outbox() const { return outbox_; }

protected:
  static Error too_many_replies();

  void forget_token() { grant_ = service_.tokens.grant_for_digest({}); }

  void begin_request() { current_ = {.since = Clock::now()}; }
  void name_request(std::string_view op, bool is_streaming = false) {
    current_ = {op, current_.since, is_streaming};
  }
  void end_request() { current_.op = {}; }

  /// Counts the current request, and logs it if it was slow.
  void record_request(const std::optional<Error>& failure, std::optional<json::Value> request);
  void record(std::string_view op, Clock::duration took, std::optional<Code> failure,
              std::optional<json::Value> request);

private:
  static constexpr unsigned allowed_attempts = 3;

  Service& service_;
  const Transport& transport_;
  std::string_view protocol_;
  std::uint64_t number_;
  std::list<Client*>::iterator entry_;
  Instant connected_ = wall_time();
  std::shared_ptr<const Grant> grant_;
  unsigned failed_attempts_ = 0;
  std::uint64_t requests_ = 0;
  Activity current_{.since = Clock::now()};
  Waiter waiter_;
  Outbox outbox_;
};

}  // namespace riffle::service
