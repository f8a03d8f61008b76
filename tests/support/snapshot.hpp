#pragma once

#include <string>

#include "support/mongod.hpp"

namespace riffle::testing {

/// The commands that would build `database` again, one a line, in canonical Extended JSON. What is
/// random is replaced: a collection's UUID by its name, and a companion's name by `_riffle.` and
/// the name of its collection.
std::string take_snapshot(const Database& database);

/// Builds a snapshot's collections in an empty database.
void restore_snapshot(const Database& database, const std::string& snapshot);

}  // namespace riffle::testing
