#include "riffle/store/catalog/define.hpp"

#include <set>
#include <utility>

#include <fmt/core.h>

#include "riffle/store/catalog/change_policy.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/sharding.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/storage/indexes.hpp"
#include "riffle/store/storage/label_log.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/catalog/fit.hpp"
#include "store/storage/ttl.hpp"

namespace riffle::store {
namespace {

/// Drops the index that riffle made to order the reports, unless a shard key may need it.
void drop_order_index(Link& link, const Listing& listing) {
  if (!find_shard_key(link, listing))
    drop_index(link, MongoCollection::of(link, listing), own_index_name);
}

bool agrees_with(const Shape& current, const Listing& listing, const DefinitionRequest& request) {
  if (request.leaves_shape_open()) return true;
  auto usual = FieldTypes::of(current);
  // Another precision should be a `conflict`. With the stored form of time, `shape` would throw a
  // `bad_request` for it first.
  if (request.precision.value_or(current.precision) != current.precision) usual.time_form.reset();
  return completed_for(listing, request).shape(usual) == current;
}

void check_unchanged(const Listing& listing, const Shape& current,
                     const DefinitionRequest& request) {
  if (agrees_with(current, listing, request)) return;
  throw Error{
      Code::conflict,
      fmt::format("{} is already defined as {}; only what it keeps and shard can change, so use a "
                  "new collection, or undefine this one first",
                  cite(listing.name), current.describe()),
      "layout"};
}

bool have_same_index(const Shape& a, const Shape& b) {
  return stored_index(*make_layout(a)).fields() == stored_index(*make_layout(b)).fields();
}

/// The shape for a collection without a definition. If too many documents would not fit it, sets
/// `misfits` to the reason.
Shape adopted_shape(Link& link, const Listing& listing, const DefinitionRequest& asked,
                    std::optional<Error>& misfits) {
  const auto request = completed_for(listing, asked);
  if (auto error = why_unsuitable(link, listing, request.shape())) throw std::move(*error);
  const auto documents = sample(link, listing);
  auto shape = best_shape(request, documents);
  if (!is_fit_for(shape, documents)) throw explain_mismatch(listing.name, request, documents);
  misfits = explain_many_misfits(shape, documents);
  return shape;
}

constexpr std::string_view effect_of_earlier_slots =
    "the archive and the final slots of an earlier collection with this name apply. Where a slot "
    "has counted more reports than are stored in its times, it stands in their place, and they "
    "expire without a summary of their own";

/// Throws the `conflict` that asks for `confirm`, if the request needs that. It names all that
/// confirming would delete, which is more than the request asks for while retention awaits that.
void check_needs_no_confirm(Link& link, const Collection& collection, const RetentionPolicy& wanted,
                            const PolicyRequest& request, const std::optional<Error>& misfits) {
  auto losses = losses_by(link, collection, wanted, request);
  if (losses.description.empty() && !misfits) return;
  if (wanted.awaits_confirm) losses = losses_by(link, collection, wanted.confirmed(), request);
  if (misfits) losses.describe(misfits->field(), misfits->what());
  if (wanted.are_summaries_set_aside)
    losses.describe("confirm", fmt::format("once confirmed, {}", effect_of_earlier_slots));
  // The index was built only to count the losses. Misfits suggest that the next `define` will name
  // other fields, and this index would then be in its way.
  if (misfits && wanted.deletes_by_time()) drop_order_index(link, collection.listing);
  throw losses.conflict();
}

/// Nothing if that would take over half of the request's time, as it can in a large collection.
std::optional<Losses> try_count_losses(Link& link, const Collection& collection,
                                       const RetentionPolicy& wanted,
                                       const PolicyRequest& request) try {
  return link.job().with_half_the_time(
      [&] { return losses_by(link, collection, wanted, request); });
} catch (const Error& error) {
  if (error.code() != Code::timeout) throw;
  return std::nullopt;
}

std::string warning_of_wait(const RetentionPolicy& policy, const std::optional<Losses>& losses) {
  std::string warning =
      "this definition was left over from an earlier collection, so nothing expires by time or "
      "moves to an archive until a define has confirm:true";
  if (policy.are_summaries_set_aside) {
    warning += fmt::format(
        ", and there are no summaries. With that define, {}. To delete them instead, send undefine",
        effect_of_earlier_slots);
  }
  if (!losses) return warning + ". What it would delete could not be counted in time";
  return losses->description.empty() ? warning
                                     : warning + ". If it is confirmed, " + losses->description;
}

/// The collection has the definition from before the request.
std::optional<std::string> warning_of(Link& link, const Collection& collection,
                                      const RetentionPolicy& wanted, const PolicyRequest& request,
                                      const std::optional<Losses>& losses) {
  if (wanted.awaits_confirm) return warning_of_wait(wanted, losses);
  if (collection.policy().are_summaries_set_aside && wanted.summaries)
    return std::string{effect_of_earlier_slots};
  return warning_about(link, collection.listing, wanted, request);
}

/// The archive goes with the summaries, so it must have been put back before those go.
void check_keeps_archive(Link& link, const Listing& listing, Definition current,
                         const RetentionPolicy& wanted) {
  if (wanted.summaries) return;
  current.policy.archive = wanted.archive;
  check_archive_is_empty(link, listing, current, "summaries");
}

void shard_as_needed(Link& link, const Listing& listing, const Definition& definition,
                     const DefinitionRequest& request) {
  if (request.shard) shard_collection(link, listing.name, ShardKey::best_for(definition.shape));
  if (definition.policy.archive.length) shard_archive(link, listing, definition.companion);
}

/// Checks the policy first, so that no collection is created for a request that is refused.
Listing create_for(Link& link, const std::string& name, const DefinitionRequest& request) {
  requested_policy(link, request.shape(), {}, request);
  return create_collection(link, name, request.shape());
}

void add_lost_labels(Link& link, std::span<const Definition> definitions, Losses& losses) {
  std::set<std::string> logs;
  for (const auto& definition : definitions) {
    LabelLog log{definition.labels, make_layout(definition.shape)};
    if (logs.insert(definition.labels).second) log.catch_up(link);
    if (const auto nodes = log.table()->size(); nodes > 0) {
      losses.describe(
          "coll", fmt::format("undefine would delete the labels of {}", counted(nodes, "node")));
    }
  }
}

/// After a restore, a definition of another name may have the same ones.
void drop_unshared_companions(Link& link, const Definition& definition) {
  for (const auto& companion : {definition.companion, definition.labels}) {
    if (!companion.empty() && definitions_with_companion(link, companion).empty())
      drop_companion(link, companion);
  }
}

/// Nothing if someone else has changed the definition meanwhile.
std::optional<Defined> try_define(Link& link, Catalog& catalog, const std::string& name,
                                  const DefinitionRequest& request) {
  const auto existing = find_listing(link, name);
  Collection collection{
      MongoCollection::of(link, existing ? *existing : create_for(link, name, request))};
  const auto& listing = collection.listing;
  check_uncollated(listing);

  auto found = find_definition(link, listing);
  std::optional<Definition> overridden;
  if (found && found->is_leftover && !agrees_with(found->shape, listing, request)) {
    check_archive_is_empty(link, listing, *found, "layout");
    overridden = std::exchange(found, std::nullopt);
  }
  if (found) check_unchanged(listing, found->shape, request);
  std::optional<Error> misfits;
  const auto current = found ? *found
                             : Definition{.shape = adopted_shape(link, listing, request, misfits),
                                          .policy = {current_retention(link, listing)},
                                          .labels = overridden.value_or(Definition{}).labels};
  const auto& shape = current.shape;
  collection.definition = current;
  collection.layout = make_layout(shape);
  const auto wanted = requested_policy(link, shape, current.policy, request);
  if (wanted.deletes_by_time()) check_no_other_ttl(link, listing);
  check_keeps_archive(link, listing, current, wanted);
  if (request.shard) check_shard_key(link, listing, ShardKey::best_for(shape));

  if (overridden && !have_same_index(overridden->shape, shape)) drop_order_index(link, listing);
  // Reports are counted by their time through the index.
  const bool counts_by_time = wanted.deletes_by_time();
  if (counts_by_time) build_index(link, collection);
  collection.index_name = find_index(*collection.layout, list_indexes(link, listing));
  collection.looked_up = Clock::now();
  learn_archive(link, collection);
  if (!request.confirm) check_needs_no_confirm(link, collection, wanted, request.policy, misfits);
  const auto losses = request.confirm || wanted.awaits_confirm
                          ? try_count_losses(link, collection, wanted.confirmed(), request.policy)
                          : std::nullopt;
  // An existing collection gets its index first, so that no read finds a definition without it.
  if (existing && !counts_by_time) build_index(link, collection);
  if (!found || found->is_leftover) {
    collection.definition = adopt_definition(link, listing, shape, current);
    if (collection.definition->shape != shape || collection.policy() != current.policy)
      return std::nullopt;
  }
  if (!existing && !counts_by_time) build_index(link, collection);

  auto definition = change_policy(link, catalog, collection, wanted, request.policy);
  if (!definition) return std::nullopt;
  if (overridden) Catalog::wait_for_other_servers();
  shard_as_needed(link, listing, *definition, request);
  return Defined{std::move(*definition), losses,
                 warning_of(link, collection, wanted, request.policy, losses)};
}

}  // namespace

Listing create_collection(Link& link, const std::string& name, const Shape& shape) {
  check_version_suits(link, shape.layout);
  supersede_leftovers(link, name, shape);
  try {
    Storage::of(shape).create(link, name, shape);
  } catch (const MongoError& error) {
    if (!error.is(ServerCode::namespace_exists)) throw;
  }
  if (auto listing = find_listing(link, name)) return std::move(*listing);
  throw Error{Code::unavailable, fmt::format("{} was dropped as it was created", cite(name))};
}

Defined define(Link& link, Catalog& catalog, const std::string& name,
               const DefinitionRequest& request) {
  if (request.shard) check_is_cluster(link);
  while (true) {
    if (auto defined = try_define(link, catalog, name, request)) return std::move(*defined);
  }
}

Undefined undefine(Link& link, Catalog& catalog, const std::string& name, bool confirm) {
  const auto listing = find_listing(link, name);
  const auto leftovers = leftovers_named(link, name);
  if (!listing && leftovers.empty()) throw no_such_collection(link, name);
  const auto own = listing ? read_definition(link, *listing) : std::nullopt;
  // A leftover that cannot be read keeps its companion.
  auto definitions = decode_readable(leftovers);
  if (own) definitions.push_back(*own);
  const auto in_use = listing ? find_definition(link, *listing) : std::nullopt;
  if (in_use) check_archive_is_empty(link, *listing, *in_use, "coll");
  Losses losses;
  for (auto definition : definitions) {
    const bool is_emptied = in_use && in_use->companion == definition.companion &&
                            !in_use->policy.are_summaries_set_aside;
    if (is_emptied) definition.policy.archive_edge = {};
    add_losses_of(link, definition, losses);
  }
  add_lost_labels(link, definitions, losses);
  if (!confirm && !losses.description.empty()) throw losses.conflict();

  // The leftovers go first, or one would apply for a moment.
  for (const auto& leftover : leftovers) forget_definition(link, *leftover.view().find(id_field));
  if (own) forget_definition(link, *listing->identity.view().begin());
  catalog.distrust(name);
  const auto forgotten = leftovers.size() + (own ? 1 : 0);
  if (forgotten > 0) Catalog::wait_for_other_servers();
  for (const auto& definition : definitions) drop_unshared_companions(link, definition);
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
