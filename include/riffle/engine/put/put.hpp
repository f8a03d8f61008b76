#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"

namespace riffle::engine {

/// Some reports to store, and in the end what became of them.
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

  /// A client may divide its reports among so many lanes, which are committed side by side.
  static constexpr std::size_t lanes = 2;

  std::size_t lane = 0;
  /// A client and a lane. The puts of one source take effect in order.
  std::uint64_t source = 0;
  Deadline deadline;
  OnConflict on_conflict = OnConflict::reject;
  /// A constant, since a worker may read it after the request has ended.
  const WantedShape* wanted = &usual_shape;
  /// The reports that passed the checks which need no collection. Workers read these.
  std::vector<Item> items;
  std::optional<Budget::Permit> memory;
  /// Empty if nobody waits for it any more.
  std::function<void()> on_done;

  bool is_done = false;
  /// What failed the put as a whole.
  std::optional<Error> error;
  std::vector<Receipt> receipts;
  std::vector<Failure> failures;

  bool is_abandoned() const { return !on_done; }

  std::size_t bytes() const {
    auto bytes = sizeof(Put) + failures.size() * sizeof(Failure);
    // Each is held a second time, as its document, while it is committed.
    for (const auto& item : items) {
      bytes += 2 * (sizeof(Item) + item.report.node.size() + item.report.data.size());
    }
    return bytes;
  }
};

}  // namespace riffle::engine
