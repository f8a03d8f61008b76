#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"
#include "riffle/model/scope.hpp"

namespace riffle::engine {

/// Reports for one collection, from any transport, and in the end what became of each.
struct Put {
  struct Item {
    /// The transport's number for it, such as its place in a list or its line in a body.
    std::size_t index = 0;
    Report report;
  };

  struct Failure {
    std::size_t index = 0;
    Error error;
  };

  /// Adds the report that `read` returns, or the Error that it throws as that report's outcome.
  void add(std::size_t index, std::invocable auto read) {
    try {
      items.push_back({index, read()});
    } catch (const Error& failure) {
      failures.push_back({index, failure});
    }
  }

  bool is_abandoned() const { return !on_done; }

  std::size_t bytes() const {
    auto bytes = sizeof(Put) + failures.size() * sizeof(Failure);
    // Each is held a second time, as its document, while it is committed.
    for (const auto& item : items) {
      bytes += 2 * (sizeof(Item) + item.report.node.size() + item.report.data.size());
    }
    return bytes;
  }

  // The transport sets these.
  std::string collection;
  OnConflict on_conflict = OnConflict::reject;
  /// A constant, since a worker may read it after the request has ended.
  const WantedShape* wanted = &usual_shape;
  /// The reports of different nodes may be stored, and so reach watchers, in any order.
  bool are_nodes_independent = false;
  /// The reports that passed the checks which need no collection. Workers read these.
  std::vector<Item> items;

  // Its request sets these, from its token.

  Holder holder = 0;
  /// Null for none.
  ScopePtr scope;

  // Its `Sender` sets these.
  /// The puts of one sender take effect in order.
  std::uint64_t sender = 0;
  Deadline deadline;
  std::optional<Budget::Permit> memory;
  /// Empty if nobody waits for it any more.
  std::function<void()> on_done;

  // The outcome.
  bool is_done = false;
  /// What failed all of its items.
  std::optional<Error> error;
  /// Otherwise each item has a receipt or a failure, both in the order of their indexes.
  std::vector<Receipt> receipts;
  std::vector<Failure> failures;
};

}  // namespace riffle::engine
