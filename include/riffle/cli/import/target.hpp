#pragma once

#include <string>

#include "riffle/cli/catalog.hpp"
#include "riffle/cli/import/source.hpp"

namespace riffle::cli {

/// Defines the collection as the user asked, or, if it is new, as the input needs. Returns the
/// shape that it has, or will have after its first put.
CollectionShape prepare_collection(Remote& remote, const std::string& collection,
                                   const ShapeHint& asked, const ShapeHint& needed);

}  // namespace riffle::cli
