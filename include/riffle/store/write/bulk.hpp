#pragma once

#include <optional>
#include <span>
#include <vector>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

// Durable writes of many documents at once, in which each fails alone. An error that leaves every
// outcome unknown is thrown.
namespace riffle::store {

/// One for each document, in order: its error, or nothing.
using WriteErrors = std::vector<std::optional<MongoError>>;

WriteErrors insert_each(Link& link, const MongoCollection& collection,
                        std::span<const bson::View> documents);

/// Each is `{q: filter, u: pipeline}`.
WriteErrors update_each(Link& link, const MongoCollection& collection,
                        std::span<const bson::View> updates);

}  // namespace riffle::store
