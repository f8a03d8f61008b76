#pragma once

#include <map>
#include <string>
#include <vector>

#include "riffle/store/catalog/catalog.hpp"

namespace riffle::store {

/// Finds the collections that need a maintainer. It takes two commands, however many there are, and
/// looks up only those whose listing or definition has changed since the last time.
class Survey {
public:
  struct Found {
    /// It stays the same object for as long as nothing about the collection changes.
    CollectionPtr collection;
    /// As in its listing. Empty if the companion does not exist.
    bson::Document companion_identity;
  };

  /// Its lookups also mend definitions after a rename, and drop TTL indexes that a restore has
  /// brought back.
  std::vector<Found> take(Link& link, Catalog& catalog);
  /// Whether the last one has found no collection that needs looking after.
  bool is_empty() const { return known_.empty(); }

private:
  struct Known {
    /// All that the lookup went by.
    std::string fingerprint;
    /// Null if it cannot be read.
    CollectionPtr collection;
  };

  std::map<std::string, Known> known_;
};

}  // namespace riffle::store
