#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// The options of a time-series collection.
struct SeriesOptions {
  std::string time_field;
  std::optional<std::string> meta_field;
  std::optional<std::chrono::seconds> expires_after;
  /// The longest time that a bucket can span.
  std::optional<std::chrono::seconds> bucket_span;
};

/// MongoDB keeps a time-series collection's data, UUID and shard key under this and its name.
inline constexpr std::string_view buckets_prefix = "system.buckets.";
/// What a bucket calls the `metaField`.
inline constexpr std::string_view meta_in_buckets = "meta";

/// What MongoDB says of a collection.
struct Listing {
  std::string name;
  /// `collection`, `view` or `timeseries`.
  std::string type;
  /// `{_id: UUID}`, which is also the filter for its definition. Empty for a view.
  bson::Document identity;
  bool clustered = false;
  /// Its strings do not compare byte by byte.
  bool collated = false;
  std::optional<SeriesOptions> series;
  /// It is a time series whose buckets MongoDB lists as a collection of their own.
  bool has_buckets_collection = false;
  /// MongoDB keeps each document as it was before a change, for change streams.
  bool has_pre_images = false;
  bool has_validator = false;

  bool is_ordinary() const { return type == "collection"; }

  /// Options that make a command fail unless it finds this UUID. They need MongoDB 6.0.
  bson::Document uuid_check() const;
};

/// What a command needs to know of the collection that it is sent to.
struct MongoCollection {
  Listing listing;
  /// Of the index that orders its reports, if it has that.
  std::optional<std::string> index_name;
  /// To be added to every command. They have the `uuid_check`, where MongoDB can make it.
  bson::Document command_options;
  /// Shared with the earlier and later lookups of the same collection.
  std::shared_ptr<DocumentSizes> sizes = std::make_shared<DocumentSizes>();
  /// Also shared. The newest time in this server's last insert, if it is a time-series collection.
  std::shared_ptr<std::atomic<Instant>> newest_inserted = std::make_shared<std::atomic<Instant>>();
  /// Its listing and its definition were read no earlier than this.
  Clock::time_point looked_up;

  static MongoCollection of(Link& link, Listing listing);

  const std::string& name() const { return listing.name; }

  /// Before MongoDB 8.0, an `$or` of several ranges scans the whole of a clustered collection.
  bool seeks_for_each_or(Link& link) const {
    return !listing.clustered || link.server().is_at_least(Release::v8_0);
  }

  /// Fails as the `uuid_check` would. It is for a time-series collection, which cannot have that,
  /// and where an insert after a drop would create an ordinary collection.
  void check_still_there(Link& link) const;

  /// The cluster time of the newest write on any of the servers that hold the collection.
  std::uint64_t newest_write(Link& link) const;

  /// Sends `verb` with these arguments and the command options, as `Link::write_command` does.
  void command(Link& link, std::string_view verb, bson::View arguments) const;
};

std::optional<Listing> find_listing(Link& link, const std::string& name);

/// In order of name, with riffle's own.
std::vector<Listing> list_database(Link& link);
/// Those that clients may use, in order of name. With `name`, only the one that has it.
std::vector<Listing> all_listings(Link& link, const std::optional<std::string>& name = {});

/// As MongoDB describes them. A view has none.
std::vector<bson::Document> list_indexes(Link& link, const Listing& listing);

/// Does nothing if the collection has no index of that name.
void drop_index(Link& link, const MongoCollection& collection, std::string_view name);

/// Some documents from both ends of a collection.
std::vector<bson::Document> sample(Link& link, const Listing& listing);

/// Throws `layout_mismatch` for a collection with a collation.
void check_uncollated(const Listing& listing);

}  // namespace riffle::store
