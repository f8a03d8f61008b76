#pragma once

#include <string>

#include "support/mongod.hpp"

namespace riffle::testing {

/// The commands that would build `database` again, one a line, in canonical Extended JSON. In a
/// definition, the collection's UUID is replaced by its name, since no copy has the same UUID.
std::string take_snapshot(const Database& database);

/// Builds a snapshot's collections in an empty database.
void restore_snapshot(const Database& database, const std::string& snapshot);

}  // namespace riffle::testing
