#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

// When a leftover definition applies to a collection. `mongorestore` gives a collection a new UUID,
// so its definition survives only as a leftover with its name.
namespace riffle::store {

/// The newest leftover of the collection's name, if the collection is empty or its documents fit.
/// A leftover deletes nothing: its `retain` by arrival is what the collection has now, and one by
/// time awaits a confirmation. So do final summaries and an archive that were not restored with the
/// collection.
std::optional<Definition> find_leftover(Link& link, const Listing& listing);

/// The collection's own definition, or else that leftover.
std::optional<Definition> find_definition(Link& link, const Listing& listing);

/// Gives a collection a definition of its own, unless it just got one, and returns the one that is
/// stored. It takes over what a leftover kept, and else has the collection's present retention.
Definition adopt_definition(Link& link, const Listing& listing, const Shape& shape,
                            const std::optional<Definition>& leftover);

/// To be called before riffle creates a collection. Until it has its own definition, another
/// request could take it for a restored one, so this makes `shape` the newest leftover. If the last
/// one had final summaries, they pass to the new collection, set aside.
void supersede_leftovers(Link& link, const std::string& name, const Shape& shape);

}  // namespace riffle::store
