#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "riffle/api/client/client.hpp"

namespace riffle::api {

/// A `put` from when it is submitted until it is answered. The client's waiter is notified when it
/// is done. If this dies first, the put is abandoned.
class PendingPut {
public:
  /// Submits the put. `is_batch` says which form its reply has. Throws `overloaded`.
  PendingPut(Client& client, const Request& request, const std::string& collection,
             std::string_view id, std::shared_ptr<engine::Put> put, bool is_batch);
  PendingPut(PendingPut&&) noexcept = default;
  PendingPut& operator=(PendingPut&&) = delete;
  ~PendingPut();

  /// Whether it is done, or out of time.
  bool is_due() const { return put_->is_done || Clock::now() >= put_->deadline; }
  Deadline deadline() const { return put_->deadline; }

  const Activity& activity() const { return activity_; }
  const std::string& id() const { return id_; }
  std::size_t bytes() const { return bytes_; }

  /// Until it is due. Throws `timeout` if the client has gone.
  Task<> wait(Client& client) const;

  /// Once it is due: counts its refusals, and gives what became of it.
  const engine::Put& settle(Client& client);
  /// In place of that: also counts the request, and returns its reply.
  std::string finish(Client& client);

  /// After either: the code that tells its sender what to do, if it failed. For a batch, that is
  /// passing trouble if any report met some, and else `partial`.
  std::optional<Code> cause() const;

private:
  std::optional<Code> failure_code() const;
  void write_outcome(json::Writer& out) const;

  std::shared_ptr<engine::Put> put_;
  std::string id_;
  bool is_batch_;
  Activity activity_;
  /// For what the committer does not count.
  Budget::Permit memory_;
  std::size_t bytes_;
};

}  // namespace riffle::api
