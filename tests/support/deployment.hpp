#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/mongo_process.hpp"

namespace riffle::testing {

/// A running MongoDB of any shape.
class Deployment {
public:
  virtual ~Deployment() = default;

  /// The one that most tests share: a replica set of one member, unless RIFFLE_TEST_ON says
  /// `standalone` or `sharded`.
  static Deployment& shared();

  virtual std::string uri(std::string_view database) const = 0;
  /// Reaches the database on each shard, or wherever else its documents are.
  virtual std::vector<std::string> storage_uris(std::string_view database) const {
    return {uri(database)};
  }
  /// The process that takes a client's writes.
  virtual const MongoProcess& front() const = 0;

  Json administer(const Json& command) const { return front().administer(command); }

  /// Of every kind, from all its clients.
  std::int64_t commands_so_far() const;

  bool is_standalone() const;
  bool is_sharded() const;
  /// Whether its version is at least `major`.0.
  bool is_at_least(int major) const;
};

}  // namespace riffle::testing
