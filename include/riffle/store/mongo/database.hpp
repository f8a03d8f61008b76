#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"
#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/mongo/driver.hpp"

namespace riffle::store {

/// Throws `bad_request` for a URI that cannot be used.
void check_uri(const std::string& uri);

/// One MongoDB database: its connections, its health and its collections. For any thread.
class Database {
public:
  /// Does not wait for MongoDB. Throws `bad_request` for a URI that cannot be used.
  Database(const std::string& uri, const Limits& limits);

  const std::string& name() const { return name_; }
  const Limits& limits() const { return limits_; }
  Catalog& catalog() { return catalog_; }

  /// Whether the driver's monitor sees a primary.
  bool is_up() const;

private:
  friend class Link;

  void monitor();
  void note_health(bool is_up);
  /// Throws `unavailable` if waiting for a primary has already proved to be in vain.
  void check_reachable() const;

  Limits limits_;
  std::string name_;
  Catalog catalog_;
  Duration patience_{};
  mutable std::mutex mutex_;
  std::optional<Clock::time_point> down_since_ = Clock::now();
  // Last, because its monitor threads call back until it is destroyed.
  Handle<mongoc_client_pool_t, mongoc_client_pool_destroy> pool_;
};

}  // namespace riffle::store
