#include "riffle/store/catalog/define.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/catalog/sharding.hpp"

namespace riffle::store {
namespace {

Shape adopted_shape(Link& link, const Listing& listing, const DefinitionRequest& request) {
  const auto documents = sample(link, listing.name);
  auto shape = best_shape(request, documents);
  if (documents.empty() || make_layout(shape)->count_fitting(documents) > 0) return shape;
  throw Error{Code::layout_mismatch,
              fmt::format("no document sampled from {} fits {}; check the layout and the names of "
                          "the fields, or run riffle doctor",
                          cite(listing.name), shape.describe()),
              "layout"};
}

void check_unchanged(const Listing& listing, const Shape& standing,
                     const DefinitionRequest& request) {
  if (request.leaves_shape_open() ||
      request.shape(standing.node_type.value_or(NodeType::string),
                    standing.time_type.value_or(TimeType::date)) == standing) {
    return;
  }
  throw Error{Code::conflict,
              fmt::format("{} is already defined as {}; only retain and shard can change, so use a "
                          "new collection, or see Undoing a definition in the manual",
                          cite(listing.name), standing.describe()),
              "layout"};
}

}  // namespace

Shape best_shape(const DefinitionRequest& request, const std::vector<bson::Document>& documents) {
  auto best = request.shape(NodeType::string, TimeType::date);
  std::ptrdiff_t most_fitting = 0;
  for (const auto node_type : {NodeType::string, NodeType::integer}) {
    // Seconds before milliseconds: a count of seconds also fits as milliseconds, in 1970.
    for (const auto time_type : {TimeType::date, TimeType::s, TimeType::ms}) {
      const auto layout = make_layout(request.shape(node_type, time_type));
      const auto fitting = std::ranges::count_if(documents, [&](bson::View document) {
        const auto location = layout->locate(document);
        const bool is_seconds = layout->shape().time_type == TimeType::ms && !request.time_type &&
                                epoch_milliseconds(location.time) < 10'000'000'000;
        return location.fits() && !is_seconds;
      });
      if (fitting <= most_fitting) continue;
      most_fitting = fitting;
      best = layout->shape();
    }
  }
  return best;
}

Listing create_collection(Link& link, const std::string& name, const Shape& shape) {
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
  const auto if_new = request.shape(NodeType::string, TimeType::date);
  if (request.shard) check_is_cluster(link);
  const auto existing = find_listing(link, name);
  const auto listing = existing ? *existing : create_collection(link, name, if_new);
  check_writable(listing);
  check_uncollated(listing);
  const auto collection = guarded(link, listing);

  auto definition = read_definition(link, listing);
  if (definition) check_unchanged(listing, definition->shape, request);
  const auto shape = definition ? definition->shape : adopted_shape(link, listing, request);
  if (request.retain && !request.confirm) check_nothing_expires(link, collection, *request.retain);
  if (request.shard) check_shard_key(link, name, ShardKey::best_for(shape));
  // An existing collection gets its index first, so that no read finds a definition without it.
  if (existing) make_layout(shape)->index().build(link, collection);
  if (!definition) {
    definition = claim_definition(link, listing, {shape, current_retention(link, name).text});
    check_unchanged(listing, definition->shape, request);
  }
  if (!existing) make_layout(definition->shape)->index().build(link, collection);
  if (request.retain) {
    apply_retention(link, collection, *request.retain);
    record_retention(link, listing, *request.retain);
    definition->retain = request.retain->text;
  }
  catalog.distrust(name);
  if (request.shard) shard_collection(link, name, ShardKey::best_for(definition->shape));
  return *definition;
}

}  // namespace riffle::store
