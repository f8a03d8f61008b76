// What `put` and the routes that store reports have in common.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/api/client.hpp"

namespace riffle::api {

/// A put without reports, with the request's collection and `on_conflict`.
std::shared_ptr<engine::Put> begin_put(const Request& request);

/// The request's report of that index, still without its data. It gets an arrival id if it has no
/// `time`, or one that goes by `now`.
Report arriving_report(const Request& request, std::size_t index, std::string node,
                       std::optional<json::Value> time);

/// For a body whose reports are counted as they are read. Throws `too_large` if so many are the
/// most that one request may have.
void check_batch_has_room(std::size_t reports, const Limits& limits);

/// The members of the reply to a batch of so many `items`.
void write_batch_reply(json::Writer& out, std::span<const engine::Put::Failure> failures,
                       std::size_t total, std::string_view items,
                       const std::function<void()>& write_counts);

/// Stores the request's one put, and has it answered. `is_batch` says which form the reply has.
Task<> answer_put(Client& client, const Request& request, Responder& responder, bool is_batch);

/// A request's puts, from when they are submitted until they are answered. The client's waiter is
/// notified as each is done. If this dies first, they are abandoned.
class PendingPut {
public:
  /// Submits the puts. Throws `overloaded`.
  PendingPut(Client& client, const Request& request, std::string_view id = {},
             bool is_batch = true);
  PendingPut(PendingPut&&) noexcept = default;
  PendingPut& operator=(PendingPut&&) = delete;
  ~PendingPut();

  /// Whether all are done, or out of time.
  bool is_due() const;
  Deadline deadline() const { return deadline_; }
  const Activity& activity() const { return activity_; }
  const std::string& id() const { return id_; }
  std::size_t bytes() const { return bytes_; }

  /// Until it is due. Throws `timeout` if the client has gone.
  Task<> wait() const;

  /// Once it is due: counts its refusals, and gives the puts with their outcomes.
  const Puts& settle();
  /// In place of that, for one put: also counts the request, and returns its reply.
  std::string finish();
  /// After that: the code that tells its sender what to do, if it failed. For a batch, that is a
  /// retryable code if any report has one, and else `partial`.
  std::optional<Code> cause() const;

private:
  std::optional<Code> failure_code() const;
  void write_outcome(json::Writer& out) const;

  Client& client_;
  Puts puts_;
  Deadline deadline_;
  std::string id_;
  bool is_batch_;
  Activity activity_;
  /// For the id and the failures, which the memory for writes does not count.
  Budget::Permit memory_;
  std::size_t bytes_;
};

}  // namespace riffle::api
