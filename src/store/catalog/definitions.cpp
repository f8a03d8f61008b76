#include "riffle/store/catalog/definitions.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "riffle/store/mongo/link.hpp"

namespace riffle::store {
namespace {

constexpr const char* definitions_collection = "_riffle";
constexpr int newest_format = 2;

/// The lowest that can hold it, so that older servers go on reading what they can.
int format_for(const Shape& shape) {
  const bool needs_second = shape.layout == LayoutKind::timeseries ||
                            shape.node_type > NodeType::integer || shape.time_form ||
                            !shape.nested_fields().empty();
  return needs_second ? 2 : 1;
}

std::optional<std::string> text_in(bson::View stored, std::string_view key) {
  const auto text = stored.text(key);
  return text.empty() ? std::nullopt : std::optional{std::string{text}};
}

std::optional<Shape> decode_shape(bson::View stored) {
  const auto layout = layout_names.find(stored.text("layout"));
  const auto precision = precision_names.find(stored.text("precision"));
  if (!layout || !precision) return std::nullopt;
  Shape shape{.layout = *layout,
              .precision = *precision,
              .node_field = text_in(stored, "node_field"),
              .time_field = text_in(stored, "time_field"),
              .node_type = node_type_names.find(stored.text("node_type")),
              .time_type = time_type_names.find(stored.text("time_type")),
              .time_form = IsoForm::of(stored.text("time_form"))};
  const bool has_node = shape.node_field && shape.node_type;
  const bool has_time = shape.time_field && shape.time_type &&
                        (shape.time_type == TimeType::iso) == shape.time_form.has_value();
  const bool needs_time =
      shape.layout == LayoutKind::index || shape.layout == LayoutKind::timeseries;
  if (!has_node && (shape.layout != LayoutKind::oid || shape.node_field)) return std::nullopt;
  if (!has_time && needs_time) return std::nullopt;
  // A later format 2 may hold what this version would ignore.
  if (stored.integer("format") != format_for(shape)) return std::nullopt;
  return shape;
}

/// Definitions of the first release have no such time, and are the oldest.
Instant time_defined(bson::View stored) {
  const auto time = stored.find("defined");
  return time ? time->date().value_or(first_time) : first_time;
}

/// Later than every other of that name, even if the server that made one had a fast clock.
Instant newest_time_for(Link& link, const std::string& name) {
  const auto others = definitions_named(link, name);
  if (others.empty()) return wall_time();
  return std::max(wall_time(), time_defined(others.front()) + Duration{1});
}

bson::Document encode_definition(Link& link, const std::string& name,
                                 const Definition& definition) {
  const auto& shape = definition.shape;
  bson::Builder stored;
  add_pairs(stored, "format", format_for(shape), "collection", name);
  add_pairs(stored, "layout", layout_names[shape.layout]);
  add_pairs(stored, "precision", precision_names[shape.precision]);
  add_pairs(stored, "node_field", shape.node_field, "time_field", shape.time_field);
  add_pairs(stored, "node_type", node_type_names[shape.node_type]);
  add_pairs(stored, "time_type", time_type_names[shape.time_type]);
  if (shape.time_form) stored.add("time_form", shape.time_form->example());
  add_pairs(stored, "retain", definition.retain, "defined", newest_time_for(link, name));
  return stored.document();
}

/// Returns whether a definition was found or made.
bool update_definition(Link& link, bson::View filter, bson::View update, bool upsert) {
  Reply reply;
  const auto result = reply.checked(mongoc_collection_update_one(
      link.open(definitions_collection).get(), bson::Borrowed{filter}.get(),
      bson::Borrowed{update}.get(), bson::Borrowed{bson::object("upsert", upsert)}.get(),
      &reply.document, &reply.error));
  return result.view().integer("matchedCount") + result.view().integer("upsertedCount") > 0;
}

}  // namespace

void check_can_read(Link& link) {
  link.find_one(definitions_collection, bson::object(id_field, nullptr));
}

Definition decode_definition(bson::View stored, const std::string& collection) {
  if (auto shape = decode_shape(stored)) {
    return {std::move(*shape), text_in(stored, "retain").value_or(Retention{}.text)};
  }
  throw Error{Code::unsupported,
              fmt::format("the definition of {} is damaged or from a newer riffle: it has format "
                          "{}, and this version reads formats up to {}",
                          cite(collection), stored.integer("format"), newest_format),
              "coll"};
}

std::optional<Definition> read_definition(Link& link, const Listing& listing) {
  if (listing.identity.view().empty()) return std::nullopt;
  const auto stored = link.find_one(definitions_collection, listing.identity);
  if (!stored) return std::nullopt;
  return decode_definition(*stored, listing.name);
}

// Of equal times, the one that was stored last is the newest.
std::vector<bson::Document> definitions_named(Link& link, const std::string& name) {
  std::multimap<Instant, bson::Document> by_time;
  link.find(definitions_collection, bson::object("collection", name), {}, [&](bson::View stored) {
    by_time.emplace(time_defined(stored), stored);
    return true;
  });
  std::vector<bson::Document> named;
  for (auto& [time, stored] : by_time) named.insert(named.begin(), std::move(stored));
  return named;
}

// MongoDB retries an upsert by `_id` that loses a race, so exactly one claim takes effect.
Definition claim_definition(Link& link, const Listing& listing, const Definition& definition) {
  const auto stored = encode_definition(link, listing.name, definition);
  update_definition(link, listing.identity, bson::object("$setOnInsert", stored), true);
  return read_definition(link, listing).value_or(definition);
}

void renew_definition(Link& link, const Listing& listing,
                      const std::optional<Retention>& retention) {
  const auto named = definitions_named(link, listing.name);
  const bool is_newest = !named.empty() && named.front().view().find(id_field)->uuid() ==
                                               listing.identity.view().find(id_field)->uuid();
  if (is_newest && !retention) return;
  bson::Builder changes;
  add_pairs(changes, "collection", listing.name, "defined", newest_time_for(link, listing.name));
  if (retention) changes.add("retain", retention->text);
  if (update_definition(link, listing.identity, bson::object("$set", changes.view()), false))
    return;
  throw Error{Code::unavailable,
              fmt::format("the definition of {} was removed meanwhile", cite(listing.name))};
}

void announce_definition(Link& link, const std::string& name, const Shape& shape) {
  const auto replacement = bson::object("$literal", encode_definition(link, name, {shape}));
  const auto pipeline = bson::array(bson::object("$replaceWith", replacement));
  update_definition(link, bson::object(id_field, name), pipeline.items, true);
}

void forget_definition(Link& link, const bson::Element& id) {
  link.delete_many(definitions_collection, bson::object(id_field, bson::object("$eq", id)), {});
}

}  // namespace riffle::store
