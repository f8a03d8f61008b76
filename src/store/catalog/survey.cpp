#include "riffle/store/catalog/survey.hpp"

#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "riffle/store/definitions.hpp"

namespace riffle::store {
namespace {

/// The stored definitions that may call for a maintainer or for mending, by the collections that
/// they may apply to: the one whose own they are, and the one whose leftover they may be.
std::unordered_map<std::string_view, std::string> definitions_by_collection(
    const std::vector<bson::Document>& definitions, const std::vector<Listing>& listings) {
  std::unordered_map<std::string_view, std::string_view> names;
  for (const auto& listing : listings) names.emplace(listing.identity.view().bytes(), listing.name);
  std::unordered_map<std::string_view, std::string> found;
  for (const bson::View stored : definitions) {
    const auto name = stored.text("collection");
    const bool needs_care = stored.find("companion") || stored.find("bars_ttl");
    if (needs_care) found[name] += stored.bytes();
    const auto own = names.find(bson::object(id_field, stored.find(id_field)).view().bytes());
    if (own != names.end() && own->second != name) found[own->second] += stored.bytes();
  }
  return found;
}

CollectionPtr look_up_if_readable(Link& link, Catalog& catalog, const std::string& name) try {
  return catalog.look_up(link, name);
} catch (const Error& error) {
  // Whoever asks for a collection that cannot be read is told why.
  if (error.retry()) throw;
  return nullptr;
}

/// Whether a lookup may find something that neither the listing nor the definition shows: a
/// restored TTL index, or summaries that were restored a moment after their collection.
bool needs_another_look(const Collection& collection) {
  return collection.definition &&
         (collection.definition->bars_ttl ||
          (collection.definition->is_leftover && collection.policy().are_summaries_set_aside));
}

}  // namespace

std::vector<Survey::Found> Survey::take(Link& link, Catalog& catalog) {
  const auto definitions = all_definitions(link);
  const auto listings = definitions.empty() ? std::vector<Listing>{} : list_database(link);
  catalog.follow_renamed_leftovers(link, listings);
  auto relevant = definitions_by_collection(definitions, listings);

  std::map<std::string, Known> known;
  std::unordered_map<std::string_view, bson::Document> identities;
  for (const auto& listing : listings) {
    identities.emplace(listing.name, listing.identity);
    if (!relevant.contains(listing.name)) continue;
    auto fingerprint =
        fmt::format("{}{}{}{}", listing.identity.view().bytes(), listing.has_pre_images,
                    listing.has_validator, relevant[listing.name]);
    auto& entry = known[listing.name] = known_[listing.name];
    const bool has_changed = std::exchange(entry.fingerprint, fingerprint) != fingerprint;
    if (!has_changed && entry.collection && !needs_another_look(*entry.collection)) continue;
    auto present = look_up_if_readable(link, catalog, listing.name);
    if (has_changed || !present || !entry.collection ||
        present->policy() != entry.collection->policy())
      entry.collection = std::move(present);
  }
  known_ = std::move(known);

  std::vector<Found> found;
  for (const auto& [name, entry] : known_) {
    if (entry.collection && entry.collection->policy().needs_maintainer())
      found.push_back({entry.collection, identities[entry.collection->definition->companion]});
  }
  return found;
}

}  // namespace riffle::store
