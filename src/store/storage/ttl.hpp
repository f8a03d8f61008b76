#pragma once

#include <span>
#include <string>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"
#include "riffle/store/storage/collection.hpp"

// The retention that MongoDB carries out itself: by a TTL index on the time of arrival, or by a
// time-series collection's own expiry.
namespace riffle::store {

inline constexpr std::string_view retention_index_name = "riffle_retain";

Retention current_retention(Link& link, const Listing& listing);

/// By the collection's own expiry, and by any TTL index, whoever has made it.
TimeToLive time_to_live_of(const Collection& collection, std::span<const bson::Document> indexes);

/// How many of the documents that are stored now the change would expire.
std::int64_t count_expiring(Link& link, const MongoCollection& collection,
                            const Retention& retention);

/// Throws `conflict` if the collection has a TTL index other than riffle's.
void check_no_other_ttl(Link& link, const Listing& listing);

void apply_retention(Link& link, const MongoCollection& collection, const Retention& retention);

}  // namespace riffle::store
