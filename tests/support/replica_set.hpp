#pragma once

#include <array>

#include "support/mongod.hpp"

namespace riffle::testing {

/// Three members that elect a new primary within about two seconds:
///
///     auto& victim = set.primary();
///     victim.kill();
///     set.primary();  // another one
///     victim.start();
class ReplicaSet : public Deployment {
public:
  /// Returns once there is a primary and two secondaries.
  ReplicaSet() : ReplicaSet(std::vector<std::string>{"--oplogSize=256"}) {}
  explicit ReplicaSet(const std::vector<std::string>& flags);

  /// Names every member, so that a driver follows a failover.
  std::string uri(std::string_view database) const override;
  const MongoProcess& front() const override { return members_.at(await_primary()); }

  std::array<MongoProcess, 3>& members() { return members_; }
  /// Waits until there is one. No member may be frozen meanwhile.
  MongoProcess& primary() { return members_.at(await_primary()); }
  /// Waits until every running member is the primary or a secondary, and so can stand in.
  void settle();

private:
  std::size_t await_primary() const;

  std::array<MongoProcess, 3> members_;
};

}  // namespace riffle::testing
