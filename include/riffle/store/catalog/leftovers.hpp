#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

// A leftover is a definition whose collection is gone. `mongorestore` gives a collection a new
// UUID, so a leftover with its name is how its definition survives.
namespace riffle::store {

/// Of some stored definitions, in the same order.
std::vector<bson::Document> leftovers_among(Link& link, std::vector<bson::Document> definitions);

/// The newest leftover of the collection's name, if the collection is empty or its documents fit.
/// Its `retain` is what the collection has now, since a leftover changes nothing.
std::optional<Definition> find_leftover(Link& link, const Listing& listing);

/// The collection's own definition, or else that leftover.
std::optional<Definition> find_definition(Link& link, const Listing& listing);

/// To be called before riffle creates a collection. Until it has its own definition, another
/// request could take it for a restored one, so this makes `shape` the newest leftover.
void supersede_leftovers(Link& link, const std::string& name, const Shape& shape);

}  // namespace riffle::store
