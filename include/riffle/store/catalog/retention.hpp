#pragma once

#include <string>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

// Retention is a TTL index on the time of arrival, or a time-series collection's own expiry.
namespace riffle::store {

inline constexpr std::string_view retention_index_name = "riffle_retain";

Retention current_retention(Link& link, const Listing& listing);

/// Throws `conflict` if the change would expire documents that are stored now.
void check_nothing_expires(Link& link, const MongoCollection& collection,
                           const Retention& retention);

void apply_retention(Link& link, const MongoCollection& collection, const Retention& retention);

}  // namespace riffle::store
