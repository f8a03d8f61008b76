#include "riffle/store/mongo/mongo_collection.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "riffle/model/definition.hpp"

namespace riffle::store {
namespace {

constexpr int sampled_at_each_end = 50;
constexpr std::size_t sampled_bytes_at_each_end = 2 * mebibyte;

std::optional<SeriesOptions> series_in(bson::View options) {
  const auto fields = options.members("timeseries");
  if (fields.empty()) return std::nullopt;
  SeriesOptions series{std::string{fields.text("timeField")}};
  if (fields.find("metaField")) series.meta_field = fields.text("metaField");
  if (options.find("expireAfterSeconds")) {
    series.expires_after = std::chrono::seconds{options.integer("expireAfterSeconds")};
  }
  if (fields.find("bucketMaxSpanSeconds")) {
    series.bucket_span = std::chrono::seconds{fields.integer("bucketMaxSpanSeconds")};
  }
  return series;
}

Listing to_listing(bson::View entry) {
  const auto options = entry.members("options");
  const auto locale = options.members("collation").text("locale");
  return {.name = std::string{entry.text("name")},
          .type = std::string{entry.text("type")},
          .identity = bson::object(id_field, entry.members("info").find("uuid")),
          .clustered = options.find("clusteredIndex").has_value(),
          .collated = !locale.empty() && locale != "simple",
          .series = series_in(options),
          .has_pre_images = options.members("changeStreamPreAndPostImages").integer("enabled") != 0,
          .has_validator = !options.members("validator").empty()};
}

/// In order of name. A time-series collection gets the UUID of its buckets.
std::vector<Listing> list(Link& link, const std::optional<std::string>& name) {
  bson::Builder filter;
  if (name) {
    filter.add("name",
               bson::object("$in", bson::array(*name, std::string{buckets_prefix} + *name)));
  }
  std::map<std::string, Listing> all;
  for (const bson::View entry : link.list_collections(filter.view()))
    all.emplace(entry.text("name"), to_listing(entry));
  std::vector<Listing> listings;
  for (const auto& [own_name, listing] : all) {
    if (own_name.starts_with(buckets_prefix)) continue;
    listings.push_back(listing);
    const auto buckets = all.find(std::string{buckets_prefix} + own_name);
    if (!listing.series || buckets == all.end()) continue;
    listings.back().identity = buckets->second.identity;
    listings.back().has_buckets_collection = true;
  }
  return listings;
}

}  // namespace

bson::Document Listing::uuid_check() const {
  return bson::object("collectionUUID", identity.view().find(id_field));
}

void MongoCollection::check_still_there(Link& link) const {
  const auto present = find_listing(link, name());
  if (present && present->identity == listing.identity) return;
  throw StaleCollection{"the collection has been replaced"};
}

// A read without a filter goes to every shard.
std::uint64_t MongoCollection::newest_write(Link& link) const {
  const auto find = bson::object("find", name(), "projection", bson::object(id_field, 1), "limit",
                                 1, "singleBatch", true);
  return link.read_command(bson::concat(find, local_read())).view().timestamp("operationTime");
}

void MongoCollection::command(Link& link, std::string_view verb, bson::View arguments) const {
  link.write_command(bson::concat(bson::object(verb, name()), arguments, command_options));
}

MongoCollection MongoCollection::of(Link& link, Listing listing) {
  bson::Document command_options;
  if (listing.is_ordinary() && link.server().is_at_least(Release::v6_0))
    command_options = listing.uuid_check();
  return {.listing = std::move(listing), .command_options = std::move(command_options)};
}

std::optional<Listing> find_listing(Link& link, const std::string& name) {
  auto listings = list(link, name);
  if (listings.empty()) return std::nullopt;
  return std::move(listings.front());
}

std::vector<Listing> list_database(Link& link) { return list(link, std::nullopt); }

std::vector<Listing> all_listings(Link& link, const std::optional<std::string>& name) {
  auto listings = list(link, name);
  std::erase_if(listings, [](const Listing& each) { return is_reserved_collection(each.name); });
  return listings;
}

std::vector<bson::Document> list_indexes(Link& link, const Listing& listing) {
  if (listing.type == "view") return {};
  return link.list_indexes(listing.name);
}

void drop_index(Link& link, const MongoCollection& collection, std::string_view name) {
  const auto has_name = [name](bson::View index) { return index.text("name") == name; };
  if (std::ranges::any_of(list_indexes(link, collection.listing), has_name)) {
    collection.command(link, "dropIndexes", bson::object("index", name));
  }
}

// A time-series collection has no index on `_id`.
std::vector<bson::Document> sample(Link& link, const Listing& listing) {
  std::vector<bson::Document> documents;
  for (const int direction : {1, -1}) {
    bson::Builder options;
    if (!listing.series) {
      options.add("sort", bson::object(id_field, direction));
    } else if (link.server().is_at_least(Release::v6_0)) {
      options.add("hint", bson::object("$natural", direction));
    }
    options.add("limit", sampled_at_each_end);
    std::size_t bytes = 0;
    link.find(listing.name, {}, options.view(), [&](bson::View document) {
      documents.emplace_back(document);
      bytes += document.bytes().size();
      return bytes < sampled_bytes_at_each_end;
    });
  }
  return documents;
}

void check_uncollated(const Listing& listing) {
  if (!listing.collated) return;
  throw Error{Code::layout_mismatch,
              fmt::format("{} has a default collation, so nodes would not match exactly; copy it "
                          "into a collection without one",
                          cite(listing.name)),
              "coll"};
}

}  // namespace riffle::store
