#pragma once

#include <memory>
#include <optional>

#include "riffle/store/mongo/mongo_collection.hpp"
#include "riffle/store/storage/storage.hpp"

namespace riffle::store {

class KnownArchive;

/// How long a server goes by a lookup of a collection. A `define` waits so long before it takes
/// away anything that the former definition had.
inline constexpr Duration trusted_for = std::chrono::seconds{1};

/// How long after the lookup of its collection a write may end, and still count as having come
/// before any move of the horizon that the lookup did not see. The same goes for reads and the edge
/// of the archive.
inline constexpr Duration write_grace = std::chrono::seconds{2};

/// How long the maintainer waits for those.
inline constexpr Duration wait_for_grace = write_grace + std::chrono::seconds{1};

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
  std::optional<Error> write_error;
  /// If it has no definition of its own: those with its name, on which its layout depends.
  std::vector<bson::Document> definitions_of_name;

  TimeToLive time_to_live;
  /// Shared with its other lookups. Without it, only its documents are read.
  std::shared_ptr<KnownArchive> archive;

  const Storage& storage() const { return Storage::of(layout->shape()); }

  const RetentionPolicy& policy() const {
    static const RetentionPolicy everything;
    return definition ? definition->policy : everything;
  }

  /// A change stream would not say where a report was before it was changed or deleted.
  bool lacks_pre_images() const { return !layout->locates_by_id() && !listing.has_pre_images; }

  bool has_own_definition() const { return definition && !definition->is_leftover; }

  /// Whether a write that has just ended is sure to be in the summaries of days that turn final.
  bool is_within_write_grace() const { return Clock::now() - looked_up <= write_grace; }

  /// The same without its archive, and with `more` among its command options.
  Collection documents_alone(bson::View more = {}) const {
    auto documents = *this;
    documents.archive.reset();
    documents.command_options = bson::concat(command_options, more);
    return documents;
  }

  /// Likewise, for documents that are to be packed. See `Layout::keep_stored_form`.
  Collection stored_documents(bson::View more = {}) const {
    auto documents = documents_alone(more);
    auto keeping = make_layout(layout->shape());
    keeping->keep_stored_form();
    documents.layout = std::move(keeping);
    return documents;
  }

  void check_writable() const {
    if (write_error) throw Error{*write_error};
  }

  bool is_same_as(const Collection& other) const {
    return listing.identity == other.listing.identity && layout->shape() == other.layout->shape();
  }
};

using CollectionPtr = std::shared_ptr<const Collection>;

}  // namespace riffle::store
