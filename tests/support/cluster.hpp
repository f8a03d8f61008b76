#pragma once

#include <array>

#include "support/mongod.hpp"

namespace riffle::testing {

/// A config server, two shards of one member each, and a `mongos`. The balancer is off.
class Cluster : public Deployment {
public:
  static constexpr std::array shard_names{"shard0", "shard1"};

  Cluster();
  static Cluster& shared();

  std::string uri(std::string_view database) const override { return router_.uri(database); }
  std::vector<std::string> storage_uris(std::string_view database) const override;
  const MongoProcess& front() const override { return router_; }

  const std::array<MongoProcess, 2>& shards() const { return shards_; }
  /// The port of `mongos` for load balancers, from MongoDB 6.0.
  int load_balancer_port() const { return load_balancer_port_.number(); }

private:
  ReservedPort load_balancer_port_;
  MongoProcess config_;
  std::array<MongoProcess, 2> shards_;
  MongoProcess router_;
};

}  // namespace riffle::testing
