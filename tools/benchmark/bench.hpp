#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "floor.hpp"
#include "gateway.hpp"
#include "results.hpp"

namespace riffle::benchmark {

/// What the scenarios share: a one-node replica set, the size of the run, and its results.
class Bench {
public:
  explicit Bench(bool is_quick) : is_quick_(is_quick) {}

  const testing::Database& database() const { return database_; }
  const std::string& uri() const { return database_.uri(); }
  int mongod_port() const { return mongod_.port(); }

  /// A tenth in a quick run.
  std::size_t scaled(std::size_t full) const { return is_quick_ ? full / 10 : full; }
  std::size_t rounds() const { return is_quick_ ? 3 : 5; }
  /// For rounds that take seconds.
  std::size_t long_rounds() const { return is_quick_ ? 1 : 3; }
  /// For rounds that take a quarter of a minute or more.
  std::size_t longest_rounds() const { return is_quick_ ? 1 : 2; }

  Gateway riffle() const { return riffle(uri()); }
  Gateway riffle(const std::string& mongo_uri, std::vector<std::string> flags = {}) const;
  Gateway riffle_with_api(int http_port) const;
  Gateway riffle_on_epoll() const;
  Gateway peer() const;
  /// Times work that is done here, on bare libmongoc.
  Round time_floor(std::size_t rows, const std::function<void()>& work) const;
  /// Likewise for requests that are made one at a time, and of `rows` rows each.
  Round time_each(std::size_t requests, std::size_t rows,
                  const std::function<void(std::size_t)>& request) const;

  /// A new collection, made by riffle's `define`.
  std::string define(std::string_view layout);
  /// A new `key` collection with so many reports from each node.
  Fleet fleet(std::size_t nodes, std::size_t reports_each = 0);
  /// Drops it, so that MongoDB spends no more time or memory on it.
  void drop(const std::string& collection) const;
  /// Has MongoDB write out what it has taken in, so that it does not in the middle of a round.
  void settle() const;
  /// For how many seconds MongoDB keeps what is replaced or deleted, which is 300 by default.
  void keep_old_versions(int seconds) const;
  void resize_cache(std::size_t megabytes) const;

  /// A million reports from ten nodes, stored on first use.
  const Fleet& history();
  std::size_t history_per_node() const { return scaled(100'000); }

  Results results;

private:
  pid_t mongod_id() const { return mongod_.process().id(); }

  bool is_quick_;
  testing::Mongod mongod_;
  testing::Database database_{mongod_};
  std::size_t collections_ = 0;
  std::optional<Fleet> history_;
};

/// A contender that plays the same script in every round.
Contender playing(std::string name, Generator& generator, Script script, std::size_t window = 1);

/// The longest that one client waits for an answer while `load` runs. It asks every 5 ms.
double longest_wait_beside(const Gateway& riffle, std::string_view request,
                           const std::function<void()>& load);

/// One node's `agg` of these fields against `$group`. The fleet has `history_per_node` reports
/// each.
void compare_with_group(Bench& bench, const Fleet& fleet, std::span<const std::string_view> fields,
                        Target target);

/// A `scan`, a cursor walk, and the floor's one cursor. Both fleets have `history_per_node`
/// reports.
std::vector<Record> race_walks(Bench& bench, const Gateway& scanning, const Gateway& walking,
                               const Fleet& walked, const Fleet& of_floor);

using Measure = void(Bench& bench);

Measure measure_page, measure_scan;
Measure measure_depth, measure_large_depth;
Measure measure_merge, measure_nodes, measure_ties;
Measure measure_distant_fleet, measure_merged_scan;
Measure measure_present, measure_fleet_load, measure_million_nodes, measure_wallboard_puts;
Measure measure_labels, measure_tokens;
Measure measure_puts, measure_single_put, measure_cached_puts, measure_large_puts;
Measure measure_layouts, measure_back_ends;
Measure measure_series, measure_series_puts;
Measure measure_summary_year, measure_summary_month, measure_summary_puts, measure_idle_summaries;
Measure measure_past, measure_sparse_fleet, measure_summary_disk;
Measure measure_archive, measure_archive_reads, measure_archive_puts, measure_archive_import;
Measure measure_disk;
Measure measure_aggregate, measure_wide_aggregate, measure_figures, measure_meters;
Measure measure_contention, measure_fairness;
Measure measure_latest, measure_sweep;
Measure measure_watchers;
Measure measure_http_page, measure_influx;
Measure measure_new_measurements, measure_ping_beside_large_requests;
Measure measure_transfer, measure_large_transfer;

}  // namespace riffle::benchmark
