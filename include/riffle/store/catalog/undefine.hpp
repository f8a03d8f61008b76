#pragma once

#include <cstddef>
#include <string>

#include "riffle/store/catalog/catalog.hpp"

namespace riffle::store {

/// Forgets the collection's definition and the leftovers of its name, and drops riffle's indexes.
/// Returns how many definitions that was, once no server goes by them any more.
std::size_t undefine(Link& link, Catalog& catalog, const std::string& name);

}  // namespace riffle::store
