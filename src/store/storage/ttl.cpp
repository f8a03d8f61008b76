#include "store/storage/ttl.hpp"

#include <fmt/core.h>

namespace riffle::store {
namespace {

struct ArrivalIndex {
  std::string name;
  bool is_unique = false;
  std::optional<std::chrono::seconds> expires_after;
};

std::optional<ArrivalIndex> find_arrival_index(Link& link, const Listing& listing) {
  std::optional<ArrivalIndex> found;
  for (const bson::View index : list_indexes(link, listing)) {
    const auto key = index.members("key");
    // A partial index expires only some documents, by a rule that is its owner's.
    if (key != bson::object(received_field, key.find(received_field)).view() ||
        index.find("partialFilterExpression")) {
      continue;
    }
    found = ArrivalIndex{std::string{index.text("name")}, index.integer("unique") != 0};
    if (index.find("expireAfterSeconds")) {
      found->expires_after = std::chrono::seconds{index.integer("expireAfterSeconds")};
      break;
    }
  }
  return found;
}

void set_expiry(Link& link, const MongoCollection& series, const Retention& retention) {
  const auto change = retention.length
                          ? bson::object("expireAfterSeconds", retention.length->count())
                          : bson::object("expireAfterSeconds", "off");
  if (retention.length && *retention.length > wall_time() - first_time) {
    throw bad_field("retain", "cannot reach back before 1970 in a time-series collection");
  }
  series.command(link, "collMod", change);
}

}  // namespace

Retention current_retention(Link& link, const Listing& listing) {
  if (listing.series) return Retention::of(listing.series->expires_after);
  const auto index = find_arrival_index(link, listing);
  return Retention::of(index ? index->expires_after : std::nullopt);
}

TimeToLive time_to_live_of(const Collection& collection, std::span<const bson::Document> indexes) {
  if (const auto& series = collection.listing.series) return {.by_time = series->expires_after};
  const auto& shape = collection.layout->shape();
  TimeToLive found;
  for (const bson::View index : indexes) {
    if (!index.find("expireAfterSeconds") || index.find("partialFilterExpression")) continue;
    const std::chrono::seconds age{index.integer("expireAfterSeconds")};
    const auto field = (*index.members("key").begin()).key();
    const bool is_time = field == shape.time_field && shape.time_type == TimeType::date;
    if (!is_time && field != received_field) continue;
    auto& shortest = is_time ? found.by_time : found.by_arrival;
    shortest = std::min(shortest.value_or(age), age);
  }
  return found;
}

std::int64_t count_expiring(Link& link, const MongoCollection& collection,
                            const Retention& retention) {
  const auto current = current_retention(link, collection.listing).length;
  if (!retention.length || (current && *current <= *retention.length)) return 0;
  const auto& series = collection.listing.series;
  const auto field = series ? std::string_view{series->time_field} : received_field;
  return link.count(collection.name(),
                    bson::object(field, bson::object("$lt", wall_time() - *retention.length)),
                    collection.command_options);
}

void check_no_other_ttl(Link& link, const Listing& listing) {
  for (const bson::View index : list_indexes(link, listing)) {
    if (!index.find("expireAfterSeconds") || index.text("name") == retention_index_name) continue;
    throw Error{Code::conflict,
                fmt::format("the TTL index {} would delete reports before riffle does; drop it "
                            "first, or keep retain_by arrival and have no archive",
                            cite(index.text("name"))),
                "retain_by"};
  }
}

void apply_retention(Link& link, const MongoCollection& collection, const Retention& retention) {
  if (collection.listing.series) {
    set_expiry(link, collection, retention);
    return;
  }
  const auto index = find_arrival_index(link, collection.listing);
  if ((index ? index->expires_after : std::nullopt) == retention.length) return;
  if (index && !(index->expires_after && retention.length)) {
    if (index->is_unique) {
      throw Error{
          Code::conflict,
          fmt::format("retain would have to drop the unique index {}; drop it yourself first",
                      cite(index->name)),
          "retain"};
    }
    collection.command(link, "dropIndexes", bson::object("index", index->name));
  }
  if (!retention.length) return;
  const auto seconds = retention.length->count();
  if (index && index->expires_after) {
    const auto change = bson::object("name", index->name, "expireAfterSeconds", seconds);
    collection.command(link, "collMod", bson::object("index", change));
    return;
  }
  const auto created = bson::object("key", bson::object(received_field, 1), "name",
                                    retention_index_name, "expireAfterSeconds", seconds);
  collection.command(link, "createIndexes", bson::object("indexes", bson::array(created)));
}

}  // namespace riffle::store
