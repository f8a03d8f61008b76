#pragma once

#include <cstdint>
#include <string_view>

#include "support/cluster.hpp"
#include "support/replies.hpp"
#include "support/server.hpp"

// Collections whose reports lie on both shards of a cluster.
namespace riffle::testing {

/// As a Stack, but on the cluster whatever the other tests run on.
struct ClusterStack {
  /// In `reports`, with the copies that a migration makes or leaves behind.
  Numbers documents_by_shard() const;

  Cluster& cluster = Cluster::shared();
  Database database{cluster};
  Server server{database.uri()};
  Wire wire{server.port()};
};

/// The chunks of a sharded `reports`.
class Chunks {
public:
  /// Sends `request`, a `define`, with `shard:true`.
  Chunks(const Database& database, Wire& wire, std::string_view request);

  /// Makes a chunk begin at this node and second.
  void split(std::string_view node, std::int64_t second) const;
  /// Moves the chunk that holds this node and second. Returns when it has arrived.
  void move(std::string_view node, std::int64_t second, std::size_t shard) const;

private:
  Object key_at(std::string_view node, std::int64_t second) const;

  const Deployment& cluster_;
  std::string namespace_;
  Json definition_;
};

/// Sends a `define` of `reports`. On a cluster it also shards the collection, so that the reports
/// of the nodes that tests use most change shards as they go.
void define_reports(Stack& stack, std::string_view request = R"({"op":"define"})");

/// A stack whose `reports` has been through `define_reports`.
template <class Base = Stack>
struct Defined : Base {
  explicit Defined(std::vector<std::string> flags = {}) : Base(std::move(flags)) {
    define_reports(*this);
  }
};

}  // namespace riffle::testing
