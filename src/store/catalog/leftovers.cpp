#include "riffle/store/catalog/leftovers.hpp"

#include <algorithm>

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/fit.hpp"
#include "riffle/store/catalog/retention.hpp"

namespace riffle::store {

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
  const auto actual = current_retention(link, listing);
  if (!actual.is_same_as(definition.retain)) definition.retain = actual.text;
  definition.is_leftover = true;
  return definition;
}

std::optional<Definition> find_definition(Link& link, const Listing& listing) {
  if (auto own = read_definition(link, listing)) return own;
  return find_leftover(link, listing);
}

void supersede_leftovers(Link& link, const std::string& name, const Shape& shape) {
  if (!definitions_named(link, name).empty()) announce_definition(link, name, shape);
}

}  // namespace riffle::store
