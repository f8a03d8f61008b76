#pragma once

#include <optional>

#include "riffle/model/definition.hpp"
#include "riffle/store/catalog/collection.hpp"

// The collection `_riffle`, which holds one definition for each collection's UUID.
namespace riffle::store {

/// Throws unless MongoDB lets riffle read definitions, without which it can read nothing.
void check_can_read(Link& link);

/// Throws `unsupported` for a format that this version does not know.
std::optional<Definition> read_definition(Link& link, const Listing& listing);

/// Stores `definition` unless there is one, and returns the one that stands.
Definition claim_definition(Link& link, const Listing& listing, const Definition& definition);

void record_retention(Link& link, const Listing& listing, const Retention& retention);

}  // namespace riffle::store
