#pragma once

#include <memory>
#include <optional>

#include "riffle/store/layout/layout.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

namespace riffle::store {

/// A collection that can be read as reports.
struct Collection : MongoCollection {
  /// Absent for one that is read as `key`/`s` for lack of a definition.
  std::optional<Definition> definition;
  std::shared_ptr<const Layout> layout;

  bool is_same_as(const Collection& other) const {
    return listing.identity == other.listing.identity && layout->shape() == other.layout->shape();
  }
};

using CollectionPtr = std::shared_ptr<const Collection>;

}  // namespace riffle::store
