#include "riffle/store/catalog/undefine.hpp"

#include "riffle/store/catalog/change_policy.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/catalog/sharding.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/storage/indexes.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

/// One that cannot be read is left out, and so keeps its companion.
std::vector<Definition> decode_leftovers(const std::vector<bson::Document>& leftovers) {
  std::vector<Definition> definitions;
  for (const auto& stored : leftovers) {
    if (auto definition = try_decode_definition(stored))
      definitions.push_back(std::move(*definition));
  }
  return definitions;
}

/// After a restore, a definition of another name may have the same one.
void drop_unless_named(Link& link, const std::string& companion) {
  if (companion.empty()) return;
  for (const auto& stored : all_definitions(link)) {
    if (stored.view().text("companion") == companion) return;
  }
  drop_companion(link, companion);
}

}  // namespace

void drop_order_index(Link& link, const Listing& listing) {
  if (!find_shard_key(link, listing))
    drop_index(link, MongoCollection::of(link, listing), own_index_name);
}

Undefined undefine(Link& link, Catalog& catalog, const std::string& name, bool confirm) {
  const auto listing = find_listing(link, name);
  const auto leftovers = leftovers_among(link, definitions_named(link, name));
  if (!listing && leftovers.empty()) throw no_such_collection(link, name);
  const auto own = listing ? read_definition(link, *listing) : std::nullopt;
  auto definitions = decode_leftovers(leftovers);
  if (own) definitions.push_back(*own);
  Losses losses;
  for (const auto& definition : definitions) add_losses_of(link, definition, losses);
  if (!confirm && losses.final_slots > 0) throw losses.conflict();

  // The leftovers go first, or one would apply for a moment.
  for (const auto& leftover : leftovers) forget_definition(link, *leftover.view().find(id_field));
  if (own) forget_definition(link, *listing->identity.view().begin());
  catalog.distrust(name);
  const auto forgotten = leftovers.size() + (own ? 1 : 0);
  if (forgotten > 0) Catalog::wait_for_other_servers();
  for (const auto& definition : definitions) drop_unless_named(link, definition.companion);
  if (listing && listing->type != "view") {
    const auto collection = MongoCollection::of(link, *listing);
    drop_index(link, collection, retention_index_name);
    drop_order_index(link, *listing);
    if (listing->has_pre_images && std::ranges::any_of(definitions, &Definition::owns_pre_images)) {
      set_pre_images(link, collection, false);
    }
  }
  catalog.distrust(name);
  return {forgotten, std::move(losses)};
}

}  // namespace riffle::store
