#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"
#include "riffle/store/mongo/driver.hpp"

namespace riffle::store {

/// Throws `bad_request` for a URI that cannot be used.
void check_uri(const std::string& uri);

/// One MongoDB database: its connections and its health. For any thread.
class Database {
public:
  /// Does not wait for MongoDB. Throws `bad_request` for a URI that cannot be used.
  Database(const std::string& uri, const Limits& limits);

  const std::string& name() const { return name_; }
  const Limits& limits() const { return limits_; }

  /// Whether the driver's monitor sees a primary.
  bool is_up() const;
  /// Whether it sees one of a replica set, and not a standalone or a `mongos`.
  bool is_replica_set() const { return is_replica_set_; }

private:
  friend class Link;

  void monitor();
  void note_topology(const mongoc_topology_description_t* topology);
  /// Throws `unavailable` if waiting for a primary has already proved to be in vain.
  void check_reachable() const;

  Limits limits_;
  std::string name_;
  Duration selection_timeout_{};
  std::atomic<bool> is_replica_set_ = false;
  mutable std::mutex mutex_;
  std::optional<Clock::time_point> down_since_ = Clock::now();
  // Last, because its monitor threads call back until it is destroyed.
  Handle<mongoc_client_pool_t, mongoc_client_pool_destroy> pool_;
};

}  // namespace riffle::store
