#pragma once

#include <string>

#include "riffle/model/definition.hpp"
#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/catalog/losses.hpp"

namespace riffle::store {

/// Creates the collection for `shape`, unless someone else just has.
Listing create_collection(Link& link, const std::string& name, const Shape& shape);

struct Defined {
  Definition definition;
  /// What confirming deletes, if the request does so or retention awaits that. Absent if there was
  /// no time to count that.
  std::optional<Losses> expires;
  std::optional<std::string> warning;
};

/// Creates or adopts a collection, or changes what it keeps.
Defined define(Link& link, Catalog& catalog, const std::string& name,
               const DefinitionRequest& request);

}  // namespace riffle::store
