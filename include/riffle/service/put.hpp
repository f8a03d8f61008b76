#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/report.hpp"
#include "riffle/service/event.hpp"

namespace riffle::service {

/// One `put` request, from when it is read until it is answered.
struct Put {
  struct Item {
    /// Its place among the request's reports.
    std::size_t index = 0;
    Report report;
  };

  struct Failure {
    std::size_t index = 0;
    Error error;
  };

  /// The puts of one source take effect in order.
  std::uint64_t source = 0;
  Deadline deadline;
  bool is_batch = false;
  OnConflict on_conflict = OnConflict::reject;
  /// The reports that passed the checks which need no collection. Workers read these.
  std::vector<Item> items;
  std::optional<Budget::Permit> memory;

  /// Notified once it is done. Null if nobody waits any more.
  Event* waiter = nullptr;
  bool is_done = false;
  /// What failed the request as a whole.
  std::optional<Error> error;
  std::vector<Receipt> receipts;
  std::vector<Failure> failures;

  std::size_t bytes() const;
  /// No page that ends before this time can be changed by it.
  Instant earliest_effect() const;
  /// The error that the reply will have.
  std::optional<Code> failure_code() const;
  /// Writes `ok` and all that follows it in the reply.
  void write_outcome(json::Writer& out) const;
};

}  // namespace riffle::service
