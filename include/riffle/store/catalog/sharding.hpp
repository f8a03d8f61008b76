#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

namespace riffle::store {

struct ShardKey {
  /// What a key does to a layout.
  enum class Fit : std::uint8_t {
    sound,
    /// A page of one node goes to every shard.
    scatters_reads,
    /// It does not follow from a report's address, and `_id` is unique only within a shard.
    doubles_reports,
  };

  std::vector<std::string> fields;
  std::optional<std::string> hashed_field;

  /// The one that `define` gives a collection.
  static ShardKey best_for(const Shape& shape);

  Fit fit_for(const Shape& shape) const;
  bson::Document pattern() const;
  /// As in `{nodeId, _id}` or `{hashed _id}`.
  std::string describe() const;

  friend bool operator==(const ShardKey&, const ShardKey&) = default;
};

/// Nothing if the collection is not sharded, or if this user may not read the database `config`.
std::optional<ShardKey> find_shard_key(Link& link, const Listing& listing);

/// Throws `unsupported` unless MongoDB is a sharded cluster.
void check_is_cluster(Link& link);
/// Throws `conflict` if the collection is sharded by another key.
void check_shard_key(Link& link, const Listing& listing, const ShardKey& wanted);

/// Harmless to repeat. A key that is not hashed must have its index already.
void shard_collection(Link& link, const std::string& collection, const ShardKey& key);
/// If the collection is sharded, shards its companion by node. Where MongoDB refuses that, it only
/// logs a warning.
void shard_archive(Link& link, const Listing& collection, const std::string& companion);

}  // namespace riffle::store
