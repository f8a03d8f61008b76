#include "riffle/store/catalog/undefine.hpp"

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/catalog/sharding.hpp"

namespace riffle::store {
namespace {

void drop_index(Link& link, const Listing& listing, std::string_view name) {
  bool exists = false;
  link.list_indexes(listing.name, [&](bson::View index) {
    exists = index.text("name") == name;
    return !exists;
  });
  if (exists) guarded(link, listing).command(link, "dropIndexes", bson::object("index", name));
}

}  // namespace

void drop_order_index(Link& link, const Listing& listing) {
  if (!find_shard_key(link, listing)) drop_index(link, listing, own_index_name);
}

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
  if (listing && listing->type != "view") {
    drop_index(link, *listing, retention_index_name);
    drop_order_index(link, *listing);
  }
  catalog.distrust(name);
  return forgotten;
}

}  // namespace riffle::store
