#include "riffle/store/catalog/undefine.hpp"

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/catalog/sharding.hpp"

namespace riffle::store {
namespace {

/// A sharded collection keeps the index that orders its reports, since its shard key may need it.
void drop_own_indexes(Link& link, const Listing& listing) {
  const bool is_sharded = find_shard_key(link, listing).has_value();
  std::vector<std::string> own;
  link.list_indexes(listing.name, [&](bson::View index) {
    const auto name = index.text("name");
    if (name == retention_index_name || (name == own_index_name && !is_sharded)) {
      own.emplace_back(name);
    }
    return true;
  });
  const auto collection = guarded(link, listing);
  for (const auto& name : own) collection.command(link, "dropIndexes", bson::object("index", name));
}

}  // namespace

std::size_t undefine(Link& link, Catalog& catalog, const std::string& name) {
  const auto listing = find_listing(link, name);
  const auto leftovers = leftovers_among(link, definitions_named(link, name));
  if (!listing && leftovers.empty()) throw no_such_collection(link, name);
  const bool is_defined = listing && read_definition(link, *listing);

  // The leftovers go first, or one would apply for a moment.
  for (const auto& leftover : leftovers) forget_definition(link, *leftover.view().find(id_field));
  if (is_defined) forget_definition(link, *listing->identity.view().begin());
  catalog.distrust(name);
  const auto forgotten = leftovers.size() + (is_defined ? 1 : 0);
  if (forgotten > 0) Catalog::wait_for_other_servers();
  if (listing && listing->type != "view") drop_own_indexes(link, *listing);
  catalog.distrust(name);
  return forgotten;
}

}  // namespace riffle::store
