#pragma once

#include <cstddef>
#include <string>

#include "riffle/model/definition.hpp"
#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/catalog/change_policy.hpp"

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

struct Undefined {
  /// How many definitions that was.
  std::size_t forgotten = 0;
  Losses expires;
};

/// Forgets the collection's definition and the leftovers of its name, and drops riffle's indexes,
/// summaries and labels. Returns once no server goes by them any more.
/// Throws `conflict` if there are final slots or labels, unless `confirm`.
Undefined undefine(Link& link, Catalog& catalog, const std::string& name, bool confirm);

}  // namespace riffle::store
