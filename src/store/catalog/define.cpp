#include "riffle/store/catalog/define.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/fit.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/catalog/sharding.hpp"
#include "riffle/store/catalog/undefine.hpp"

namespace riffle::store {
namespace {

bool agrees_with(const Shape& standing, const Listing& listing, const DefinitionRequest& request) {
  if (request.leaves_shape_open()) return true;
  auto usual = FieldTypes::of(standing);
  // The form would be refused for its precision, where the request is rather a conflict.
  if (request.precision.value_or(standing.precision) != standing.precision) usual.time_form.reset();
  return completed_for(listing, request).shape(usual) == standing;
}

void check_unchanged(const Listing& listing, const Shape& standing,
                     const DefinitionRequest& request) {
  if (agrees_with(standing, listing, request)) return;
  throw Error{Code::conflict,
              fmt::format("{} is already defined as {}; only retain and shard can change, so use a "
                          "new collection, or undefine this one first",
                          cite(listing.name), standing.describe()),
              "layout"};
}

bool have_same_index(const Shape& a, const Shape& b) {
  return make_layout(a)->stored_index().fields() == make_layout(b)->stored_index().fields();
}

Shape adopted_shape(Link& link, const Listing& listing, const DefinitionRequest& asked) {
  const auto request = completed_for(listing, asked);
  if (auto obstacle = obstacle_to(link, listing, request.shape())) throw std::move(*obstacle);
  const auto documents = sample(link, listing);
  auto shape = best_shape(request, documents);
  if (!is_fit_for(shape, documents)) throw explain_mismatch(listing.name, request, documents);
  return shape;
}

}  // namespace

Listing create_collection(Link& link, const std::string& name, const Shape& shape) {
  check_version_suits(link, shape.layout);
  supersede_leftovers(link, name, shape);
  try {
    make_layout(shape)->create(link, name);
  } catch (const MongoError& error) {
    if (!error.is(ServerCode::namespace_exists)) throw;
  }
  if (auto listing = find_listing(link, name)) return std::move(*listing);
  throw Error{Code::unavailable, fmt::format("{} was dropped as it was created", cite(name))};
}

Definition define(Link& link, Catalog& catalog, const std::string& name,
                  const DefinitionRequest& request) {
  if (request.shard) check_is_cluster(link);
  const auto existing = find_listing(link, name);
  const auto listing = existing ? *existing : create_collection(link, name, request.shape());
  check_uncollated(listing);
  const auto collection = guarded(link, listing);

  auto definition = find_definition(link, listing);
  std::optional<Definition> overridden;
  if (definition && definition->is_leftover && !agrees_with(definition->shape, listing, request)) {
    overridden = std::exchange(definition, std::nullopt);
  }
  if (definition) check_unchanged(listing, definition->shape, request);
  const auto shape = definition ? definition->shape : adopted_shape(link, listing, request);
  const auto layout = make_layout(shape);
  if (request.retain && !request.confirm) check_nothing_expires(link, collection, *request.retain);
  if (request.shard) check_shard_key(link, listing, ShardKey::best_for(shape));
  if (overridden && !have_same_index(overridden->shape, shape)) drop_order_index(link, listing);
  // An existing collection gets its index first, so that no read finds a definition without it.
  if (existing) layout->stored_index().build(link, collection);
  if (!definition || definition->is_leftover) {
    const auto retain = definition ? definition->retain : current_retention(link, listing).text;
    definition = claim_definition(link, listing, {shape, retain});
    check_unchanged(listing, definition->shape, request);
  }
  if (!existing) make_layout(definition->shape)->stored_index().build(link, collection);
  if (request.retain) {
    apply_retention(link, collection, *request.retain);
    definition->retain = request.retain->text;
  }
  renew_definition(link, listing, request.retain);
  catalog.distrust(name);
  if (overridden) Catalog::wait_for_other_servers();
  if (request.shard) shard_collection(link, name, ShardKey::best_for(definition->shape));
  return *definition;
}

}  // namespace riffle::store
