#include "riffle/store/catalog/leftovers.hpp"

#include <algorithm>

#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/catalog/fit.hpp"
#include "store/storage/archive/archive.hpp"
#include "store/storage/ttl.hpp"

namespace riffle::store {
namespace {

/// A leftover as another collection may use it, which deletes nothing.
Definition as_leftover(Link& link, Definition definition) {
  // Two collections must not share summaries. They would if one was renamed, and a dump with its
  // old name was then restored beside it.
  if (is_companion_in_use(link, definition.companion))
    definition = {.shape = definition.shape, .labels = definition.labels};
  if (is_companion_in_use(link, definition.labels)) definition.labels.clear();
  auto& policy = definition.policy;
  policy.awaits_confirm = policy.deletes_by_time();
  policy.expiry = policy.expiry_at(wall_time());
  definition.is_leftover = true;
  return definition;
}

/// Whether its companion has anything that the collection's documents could not give back.
bool has_only_copies(Link& link, const Definition& definition) {
  const auto& policy = definition.policy;
  return has_slots(link, definition.companion, policy.stored_final_times()) ||
         (policy.has_archive() && end_of_archive(link, definition.companion) > first_time);
}

/// Sets a leftover's final summaries and its archive aside, unless they were restored with this
/// collection.
void check_final_summaries(Link& link, const Listing& listing, Definition& leftover) {
  auto& policy = leftover.policy;
  if (!policy.has_lasting_summaries() && !policy.has_archive()) return;
  const auto companion = find_listing(link, leftover.companion);
  const auto progress = read_state(link, leftover.companion).value_or(MaintainerState{}).progress;
  policy.expiry.final_before = std::max(policy.expiry.final_before, progress.final_before);
  if (policy.has_archive()) {
    auto& edge = policy.archive_edge.before;
    edge = std::max(edge, end_of_archive(link, leftover.companion));
  }
  policy.are_summaries_set_aside =
      companion &&
      (policy.are_summaries_set_aside || progress.is_of_another(listing, *companion)) &&
      has_only_copies(link, leftover);
  policy.awaits_confirm |= policy.are_summaries_set_aside;
}

/// What a collection of this shape starts with, if riffle creates it under a name that has
/// definitions.
Definition inherited_definition(Link& link, const std::vector<bson::Document>& earlier,
                                const Shape& shape) {
  const auto leftovers = leftovers_among(link, earlier);
  const auto newest = leftovers.empty() ? std::nullopt : try_decode_definition(leftovers.front());
  if (!newest || !Storage::of(shape).has_change_stream ||
      shape.node_field.has_value() != newest->shape.node_field.has_value()) {
    return {shape};
  }
  auto inherited = as_leftover(link, *newest);
  // Archived reports are documents of their own layout.
  if (!has_only_copies(link, inherited) ||
      (inherited.policy.has_archive() && shape != newest->shape))
    return {shape};
  inherited.shape = shape;
  inherited.policy.are_summaries_set_aside = inherited.policy.awaits_confirm = true;
  return inherited;
}

}  // namespace

std::optional<Definition> find_leftover(Link& link, const Listing& listing) {
  const auto leftovers = leftovers_named(link, listing.name);
  if (leftovers.empty()) return std::nullopt;
  auto definition = decode_definition(leftovers.front(), listing.name);
  if (why_unsuitable(link, listing, definition.shape)) return std::nullopt;
  definition = as_leftover(link, std::move(definition));
  check_final_summaries(link, listing, definition);
  // If all its reports are in the archive that was restored with it, only misfits are left.
  const bool has_own_archive = definition.policy.archive_edge.before > first_time &&
                               !definition.policy.are_summaries_set_aside;
  if (!has_own_archive && !is_fit_for(definition.shape, sample(link, listing))) return std::nullopt;
  if (auto& policy = definition.policy;
      policy.retain_by == RetainBy::arrival && !definition.bars_ttl) {
    auto actual = current_retention(link, listing);
    if (actual.length != policy.retain.length) policy.retain = std::move(actual);
  }
  return definition;
}

std::optional<Definition> find_definition(Link& link, const Listing& listing) {
  if (auto own = read_definition(link, listing)) return own;
  return find_leftover(link, listing);
}

Definition adopt_definition(Link& link, const Listing& listing, const Shape& shape,
                            const std::optional<Definition>& leftover) {
  const auto wanted = leftover ? *leftover : Definition{shape, {current_retention(link, listing)}};
  auto current = claim_definition(link, listing, wanted);
  if (current.companion.empty() && current.labels.empty()) return current;
  // Leftovers with its companion or its labels are forgotten, or a later collection could come to
  // share them.
  for (const bson::View stored : leftovers_named(link, listing.name)) {
    const auto companion = stored.text("companion");
    if (companion == current.companion &&
        (!companion.empty() || stored.text("labels") == current.labels))
      forget_definition(link, *stored.find(id_field));
  }
  return current;
}

void supersede_leftovers(Link& link, const std::string& name, const Shape& shape) {
  const auto earlier = definitions_named(link, name);
  if (!earlier.empty()) announce_definition(link, name, inherited_definition(link, earlier, shape));
}

}  // namespace riffle::store
