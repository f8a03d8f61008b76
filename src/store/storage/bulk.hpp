#pragma once

#include <optional>
#include <span>
#include <vector>

#include "riffle/store/mongo/mongo_collection.hpp"
#include "riffle/store/storage/storage.hpp"

// Durable writes of many documents at once, in which each fails alone. An error that is no
// document's own is thrown, and leaves every outcome unknown.
namespace riffle::store {

/// One for each document, in order: its error, or nothing.
using WriteErrors = std::vector<std::optional<MongoError>>;

/// The outcome of a report whose document MongoDB has refused.
Error refusal(const MongoError& error);

/// In an ordered insert, each refused document costs another command or two.
enum class Ordered : bool { no, yes };

/// Inserts the writes' documents. `options` are added to each command.
WriteErrors insert_each(Link& link, const MongoCollection& collection,
                        std::span<Write* const> writes, Ordered ordered, bson::View options = {});

/// Each is `{q: filter, u: pipeline}`, and must be harmless to repeat. One that matches nothing has
/// the error `no_matching_document`.
WriteErrors update_each(Link& link, const MongoCollection& collection,
                        std::span<const bson::View> updates);

}  // namespace riffle::store
