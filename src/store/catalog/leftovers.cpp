#include "riffle/store/catalog/leftovers.hpp"

#include <algorithm>

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/fit.hpp"
#include "riffle/store/catalog/retention.hpp"

namespace riffle::store {
namespace {

/// By the definition of a collection that exists.
bool is_companion_in_use(Link& link, const std::string& companion) {
  if (companion.empty()) return false;
  auto naming = definitions_with_companions(link);
  std::erase_if(naming, [&](bson::View stored) { return stored.text("companion") != companion; });
  return leftovers_among(link, naming).size() < naming.size();
}

}  // namespace

std::vector<bson::Document> leftovers_among(Link& link, std::vector<bson::Document> definitions) {
  if (definitions.empty()) return definitions;
  bson::Builder ids;
  for (const auto& stored : definitions) ids.push(*stored.view().find(id_field));
  link.list_collections(
      bson::object("info.uuid", bson::object("$in", ids.array())), [&](bson::View entry) {
        const auto uuid = entry.members("info").find("uuid")->uuid();
        std::erase_if(definitions,
                      [&](bson::View stored) { return stored.find(id_field)->uuid() == uuid; });
        return true;
      });
  return definitions;
}

std::optional<Definition> find_leftover(Link& link, const Listing& listing) {
  const auto leftovers = leftovers_among(link, definitions_named(link, listing.name));
  if (leftovers.empty()) return std::nullopt;
  auto definition = decode_definition(leftovers.front(), listing.name);
  const auto& shape = definition.shape;
  if (obstacle_to(link, listing, shape) || !is_fit_for(shape, sample(link, listing))) {
    return std::nullopt;
  }
  // As when a collection was renamed, and then a dump with its old name was restored beside it.
  if (is_companion_in_use(link, definition.companion)) definition = {definition.shape};
  auto& keeping = definition.keeping;
  if (keeping.retain_by == RetainBy::time) {
    keeping.awaits_confirm = true;
  } else if (auto actual = current_retention(link, listing);
             actual.length != keeping.retain.length) {
    keeping.retain = std::move(actual);
  }
  definition.is_leftover = true;
  return definition;
}

std::optional<Definition> find_definition(Link& link, const Listing& listing) {
  if (auto own = read_definition(link, listing)) return own;
  return find_leftover(link, listing);
}

Definition adopt_definition(Link& link, const Listing& listing, const Shape& shape,
                            const std::optional<Definition>& leftover) {
  const auto wanted = leftover ? *leftover : Definition{shape, {current_retention(link, listing)}};
  auto standing = claim_definition(link, listing, wanted);
  if (standing.companion.empty()) return standing;
  // Else a later collection of this name could come to share the companion.
  for (const auto& stored : leftovers_among(link, definitions_named(link, listing.name))) {
    if (stored.view().text("companion") == standing.companion) {
      forget_definition(link, *stored.view().find(id_field));
    }
  }
  return standing;
}

void supersede_leftovers(Link& link, const std::string& name, const Shape& shape) {
  if (!definitions_named(link, name).empty()) announce_definition(link, name, shape);
}

}  // namespace riffle::store
