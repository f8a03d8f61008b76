#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "floor.hpp"
#include "load.hpp"
#include "support/server.hpp"
#include "table.hpp"

namespace riffle::benchmark {

/// A server of its own, so that no cache or change stream carries over.
struct Riffle {
  explicit Riffle(const std::string& uri) : server(uri) {}

  testing::Server server;
  /// For what is not timed.
  testing::Wire wire{server.port()};
  Connections client{server.port(), 1};
};

/// What the scenarios share: a one-node replica set, and the size of the run.
class Bench {
public:
  explicit Bench(bool is_quick) : is_quick_(is_quick) {}

  const testing::Database& database() const { return database_; }
  const std::string& uri() const { return database_.uri(); }

  /// A tenth in a quick run.
  std::size_t scaled(std::size_t full) const { return is_quick_ ? full / 10 : full; }
  std::size_t rounds() const { return is_quick_ ? 3 : 7; }
  /// For rounds that take many seconds.
  std::size_t long_rounds() const { return is_quick_ ? 1 : 3; }
  /// For rounds that take a minute.
  std::size_t longest_rounds() const { return is_quick_ ? 1 : 2; }

  /// A new collection, made by riffle's `define`.
  std::string define(std::string_view layout);
  /// A new `key` collection with so many reports from each node.
  Fleet fleet(std::size_t nodes, std::size_t reports_each = 0);
  /// Drops it, so that MongoDB spends no more time or memory on it.
  void drop(const std::string& collection) const;
  /// Has MongoDB write out what it has taken in, so that it does not in the middle of a round.
  void settle() const;

  /// A million reports from ten nodes, stored on first use.
  const Fleet& history();
  std::size_t history_per_node() const { return scaled(100'000); }

private:
  bool is_quick_;
  testing::Mongod mongod_;
  testing::Database database_{mongod_};
  std::size_t collections_ = 0;
  std::optional<Fleet> history_;
};

/// The line that asks for `op` on a collection. `arguments` are the members of a JSON object.
std::string request_line(std::string_view op, std::string_view collection,
                         std::string_view arguments);

using Measure = void(Bench& bench);

Measure measure_page, measure_depth, measure_scan;
Measure measure_merge, measure_nodes, measure_ties;
Measure measure_puts, measure_single_put, measure_cached_puts;
Measure measure_aggregate;
Measure measure_latest, measure_sweep;
Measure measure_watchers;
Measure measure_transfer, measure_large_transfer;

}  // namespace riffle::benchmark
