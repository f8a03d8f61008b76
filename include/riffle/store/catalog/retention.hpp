#pragma once

#include <string>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

// Retention by arrival is a TTL index on the time of arrival, or a time-series collection's own
// expiry.
namespace riffle::store {

inline constexpr std::string_view retention_index_name = "riffle_retain";

Retention current_retention(Link& link, const Listing& listing);

/// Throws `conflict` if the change would expire documents that are stored now.
void check_nothing_expires(Link& link, const MongoCollection& collection,
                           const Retention& retention);

/// Throws `conflict` if the collection has a TTL index other than riffle's.
void check_no_other_ttl(Link& link, const Listing& listing);

/// The `conflict` that asks for `confirm`, as in "retain 9d would expire 2 stored reports".
Error needs_confirm(std::string_view field, std::string_view effect, std::int64_t count,
                    std::string_view noun);

void apply_retention(Link& link, const MongoCollection& collection, const Retention& retention);

}  // namespace riffle::store
