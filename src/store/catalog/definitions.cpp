#include "riffle/store/catalog/definitions.hpp"

#include <fmt/core.h>

#include "riffle/store/mongo/link.hpp"

namespace riffle::store {
namespace {

constexpr const char* definitions_collection = "_riffle";
constexpr int definition_format = 1;

std::optional<std::string> text_in(bson::View stored, std::string_view key) {
  const auto text = stored.text(key);
  return text.empty() ? std::nullopt : std::optional{std::string{text}};
}

std::optional<Definition> decode_definition(bson::View stored) {
  const auto layout = layout_names.find(stored.text("layout"));
  const auto precision = precision_names.find(stored.text("precision"));
  if (stored.integer("format") != definition_format || !layout || !precision) return std::nullopt;
  const Shape shape{.layout = *layout,
                    .precision = *precision,
                    .node_field = text_in(stored, "node_field"),
                    .time_field = text_in(stored, "time_field"),
                    .node_type = node_type_names.find(stored.text("node_type")),
                    .time_type = time_type_names.find(stored.text("time_type"))};
  const bool has_node = shape.node_field && shape.node_type;
  const bool has_time = shape.time_field && shape.time_type;
  if (!has_node && (shape.layout != LayoutKind::oid || shape.node_field)) return std::nullopt;
  if (!has_time && shape.layout == LayoutKind::index) return std::nullopt;
  return Definition{shape, text_in(stored, "retain").value_or(Retention{}.text)};
}

bson::Document encode_definition(const Listing& listing, const Definition& definition) {
  const auto& shape = definition.shape;
  return bson::object("format", definition_format, "collection", listing.name,         //
                      "layout", layout_names[shape.layout],                            //
                      "precision", precision_names[shape.precision],                   //
                      "node_field", shape.node_field, "time_field", shape.time_field,  //
                      "node_type", node_type_names[shape.node_type],                   //
                      "time_type", time_type_names[shape.time_type], "retain", definition.retain);
}

void update_definition(Link& link, const Listing& listing, bson::View update, bool upsert) {
  Reply reply;
  const auto result = reply.checked(mongoc_collection_update_one(
      link.open(definitions_collection).get(), bson::Borrowed{listing.identity}.get(),
      bson::Borrowed{update}.get(), bson::Borrowed{bson::object("upsert", upsert)}.get(),
      &reply.document, &reply.error));
  if (result.view().integer("matchedCount") + result.view().integer("upsertedCount") > 0) return;
  throw Error{Code::unavailable,
              fmt::format("the definition of {} was removed meanwhile", cite(listing.name))};
}

}  // namespace

void check_can_read(Link& link) {
  link.find_one(definitions_collection, bson::object(id_field, nullptr));
}

std::optional<Definition> read_definition(Link& link, const Listing& listing) {
  if (listing.identity.view().empty()) return std::nullopt;
  const auto stored = link.find_one(definitions_collection, listing.identity);
  if (!stored) return std::nullopt;
  if (auto definition = decode_definition(*stored)) return definition;
  throw Error{Code::unsupported,
              fmt::format("the definition of {} is damaged or from a newer riffle: it has format "
                          "{}, and this version reads format {}",
                          cite(listing.name), stored->view().integer("format"), definition_format),
              "coll"};
}

// MongoDB retries an upsert by `_id` that loses a race, so exactly one claim takes effect.
Definition claim_definition(Link& link, const Listing& listing, const Definition& definition) {
  update_definition(link, listing,
                    bson::object("$setOnInsert", encode_definition(listing, definition)), true);
  return read_definition(link, listing).value_or(definition);
}

void record_retention(Link& link, const Listing& listing, const Retention& retention) {
  update_definition(link, listing, bson::object("$set", bson::object("retain", retention.text)),
                    false);
}

}  // namespace riffle::store
