#pragma once

#include <memory>
#include <optional>

#include "riffle/store/layout/layout.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

namespace riffle::store {

/// The ages at which MongoDB itself deletes a report.
struct TimeToLive {
  std::optional<std::chrono::seconds> by_time;
  std::optional<std::chrono::seconds> by_arrival;
};

/// A collection that can be read as reports.
struct Collection : MongoCollection {
  /// Absent for one that can be read without.
  std::optional<Definition> definition;
  std::shared_ptr<const Layout> layout;
  /// Why it cannot be written, if it cannot.
  std::optional<Error> obstacle;
  /// If it has no definition of its own: those with its name, on which its layout depends.
  std::vector<bson::Document> namesakes;

  TimeToLive time_to_live;

  const Keeping& keeping() const {
    static const Keeping everything;
    return definition ? definition->keeping : everything;
  }

  /// A change stream would not say where a report was before it was changed or deleted.
  bool lacks_pre_images() const { return !layout->locates_by_id() && !listing.has_pre_images; }

  bool has_own_definition() const { return definition && !definition->is_leftover; }

  void check_writable() const {
    if (obstacle) throw Error{*obstacle};
  }

  bool is_same_as(const Collection& other) const {
    return listing.identity == other.listing.identity && layout->shape() == other.layout->shape();
  }
};

using CollectionPtr = std::shared_ptr<const Collection>;

}  // namespace riffle::store
