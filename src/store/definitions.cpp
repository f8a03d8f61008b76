#include "riffle/store/definitions.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/store/mongo/link.hpp"
#include "store/storage/archive/archive.hpp"

namespace riffle::store {
namespace {

constexpr const char* definitions_collection = "_riffle";
constexpr int newest_format = 3;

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
  return shape;
}

std::optional<RetentionPolicy> decode_policy(bson::View stored) {
  const auto retain_by = retain_by_names.find(text_in(stored, "retain_by").value_or("arrival"));
  if (!retain_by) return std::nullopt;
  const auto time = [stored](std::string_view key) {
    return stored.date(key).value_or(first_time);
  };
  RetentionPolicy policy{
      .retain = Retention::recorded_as(stored.text("retain")),
      .retain_by = *retain_by,
      .expiry = {time("horizon"), time("expired_before"), time("final_from"), time("final_before"),
                 stored.integer("retreats")},
      .awaits_confirm = stored.integer("awaits_confirm") != 0,
      .are_summaries_set_aside = stored.integer("set_aside") != 0,
      .archive_edge = {time("archived_before"), stored.integer("archive_recedes") != 0}};
  if (stored.find("archive")) policy.archive = Retention::recorded_as(stored.text("archive"));
  if (const auto summaries = stored.members("summaries"); !summaries.empty()) {
    auto& settings = policy.summaries.emplace(Duration{summaries.integer("every")});
    if (!SummarySettings::can_be_slot(settings.every)) return std::nullopt;
    if (summaries.find("retain"))
      settings.retain = Retention::recorded_as(summaries.text("retain"));
  }
  // In format 2, the days whose reports have expired are exactly those that are final.
  if (stored.integer("format") == 2 && policy.has_lasting_summaries()) {
    policy.expiry.final_before = policy.expiry.expired_before;
  }
  return policy;
}

/// A definition without such a time is the oldest.
Instant time_defined(bson::View stored) { return stored.date("defined").value_or(first_time); }

/// Later than every other of that name, even if the server that made one had a fast clock.
Instant newest_time_for(Link& link, const std::string& name) {
  const auto others = definitions_named(link, name);
  if (others.empty()) return wall_time();
  return std::max(wall_time(), time_defined(others.front()) + Duration{1});
}

/// Of the fields that the maintainer moves.
constexpr std::array edge_keys{"horizon",  "expired_before",  "final_from",     "final_before",
                               "retreats", "archived_before", "archive_recedes"};

/// What has not moved yet is left out.
bson::Document encode_edges(const RetentionPolicy& policy) {
  const auto& expiry = policy.expiry;
  const auto if_moved = [](auto value) {
    return value != decltype(value){} ? std::optional{value} : std::nullopt;
  };
  return bson::object("horizon", if_moved(expiry.horizon), "expired_before",
                      if_moved(expiry.expired_before), "final_from", if_moved(expiry.final_from),
                      "final_before", if_moved(expiry.final_before), "retreats",
                      if_moved(expiry.retreats), "archived_before",
                      if_moved(policy.archive_edge.before), "archive_recedes",
                      if_moved(policy.archive_edge.is_receding));
}

void add_policy(bson::Builder& stored, const RetentionPolicy& policy) {
  stored.add("retain", policy.retain.text);
  if (policy.retain_by != RetainBy::arrival)
    stored.add("retain_by", retain_by_names[policy.retain_by]);
  if (const auto& summaries = policy.summaries) {
    const auto retain = summaries->retain ? std::optional{summaries->retain->text} : std::nullopt;
    stored.add("summaries", bson::object("every", summaries->every.count(), "retain", retain));
  }
  if (policy.archive.length) stored.add("archive", policy.archive.text);
  stored.add_all(encode_edges(policy));
  if (policy.awaits_confirm) stored.add("awaits_confirm", true);
  if (policy.are_summaries_set_aside) stored.add("set_aside", true);
}

bson::Document encode_definition(Link& link, const std::string& name,
                                 const Definition& definition) {
  const auto& shape = definition.shape;
  bson::Builder stored;
  add_pairs(stored, "format", newest_format, "collection", name);
  add_pairs(stored, "layout", layout_names[shape.layout]);
  add_pairs(stored, "precision", precision_names[shape.precision]);
  add_pairs(stored, "node_field", shape.node_field, "time_field", shape.time_field);
  add_pairs(stored, "node_type", node_type_names[shape.node_type]);
  add_pairs(stored, "time_type", time_type_names[shape.time_type]);
  if (shape.time_form) stored.add("time_form", shape.time_form->example());
  add_policy(stored, definition.policy);
  if (!definition.companion.empty()) stored.add("companion", definition.companion);
  if (!definition.labels.empty()) stored.add("labels", definition.labels);
  if (definition.owns_pre_images) stored.add("owns_pre_images", true);
  if (definition.bars_ttl) stored.add("bars_ttl", true);
  stored.add("defined", std::max(newest_time_for(link, name),
                                 definition.defined.value_or(first_time) + Duration{1}));
  return stored.document();
}

/// The update that sets what `stored` has, and removes those of the other keys that it lacks.
bson::Document update_towards(bson::View stored, std::initializer_list<const char*> other_keys) {
  bson::Builder absent;
  const auto remove_if_absent = [&](const char* key) {
    if (!stored.find(key)) absent.add(key, true);
  };
  std::ranges::for_each(edge_keys, remove_if_absent);
  std::ranges::for_each(other_keys, remove_if_absent);
  return absent.view().empty() ? bson::object("$set", stored)
                               : bson::object("$set", stored, "$unset", absent.view());
}

/// Passes the collection's definition for as long as neither a `define` nor a maintainer changes
/// it.
bson::Document filter_of_unchanged(const Listing& listing, const Definition& current) {
  bson::Builder filter;
  filter.add_all(listing.identity);
  const auto add = [&filter](std::string_view key, Instant time) {
    filter.add(key, time > first_time ? bson::object("$eq", time) : bson::object("$exists", false));
  };
  add("defined", current.defined.value_or(first_time));
  add("horizon", current.policy.expiry.horizon);
  add("expired_before", current.policy.expiry.expired_before);
  add("final_from", current.policy.expiry.final_from);
  add("archived_before", current.policy.archive_edge.before);
  filter.add("archive_recedes", bson::object("$exists", current.policy.archive_edge.is_receding));
  return filter.document();
}

bool is_newest_of_its_name(Link& link, const Listing& listing) {
  const auto named = definitions_named(link, listing.name);
  return !named.empty() && named.front().view().find(id_field)->uuid() ==
                               listing.identity.view().find(id_field)->uuid();
}

}  // namespace

void check_can_read(Link& link) {
  link.find_one(definitions_collection, bson::object(id_field, nullptr));
}

std::optional<Definition> try_decode_definition(bson::View stored) {
  auto shape = decode_shape(stored);
  auto policy = decode_policy(stored);
  const auto format = stored.integer("format");
  if (!shape || !policy || format < 1 || format > newest_format) return std::nullopt;
  Definition definition{.shape = std::move(*shape),
                        .policy = std::move(*policy),
                        .labels = std::string{stored.text("labels")},
                        .owns_pre_images = stored.integer("owns_pre_images") != 0,
                        .bars_ttl = stored.integer("bars_ttl") != 0,
                        .name = std::string{stored.text("collection")},
                        .defined = stored.date("defined")};
  if (!definition.labels.empty() && !definition.labels.starts_with(label_log_prefix))
    return std::nullopt;
  if (definition.policy.needs_maintainer()) {
    definition.companion = stored.text("companion");
    // riffle drops a companion, so it must not be anyone else's collection.
    if (!definition.companion.starts_with(companion_prefix)) return std::nullopt;
  }
  return definition;
}

std::vector<Definition> decode_readable(const std::vector<bson::Document>& stored) {
  std::vector<Definition> definitions;
  for (const auto& each : stored) {
    if (auto definition = try_decode_definition(each))
      definitions.push_back(std::move(*definition));
  }
  return definitions;
}

Definition decode_definition(bson::View stored, const std::string& collection) {
  if (auto definition = try_decode_definition(stored)) return std::move(*definition);
  throw Error{Code::unsupported,
              fmt::format("the definition of {} is damaged or from a newer riffle: it has format "
                          "{}, and this version reads formats up to {}",
                          cite(collection), stored.integer("format"), newest_format),
              "coll"};
}

std::optional<Definition> read_definition(Link& link, const Listing& listing, bson::View options) {
  if (listing.identity.view().empty()) return std::nullopt;
  const auto stored = link.find_one(definitions_collection, listing.identity, options);
  if (!stored) return std::nullopt;
  return decode_definition(*stored, listing.name);
}

void learn_archive(Link& link, Collection& collection) {
  if (!collection.listing.is_ordinary()) return;
  if (!collection.archive) {
    collection.archive = std::make_shared<KnownArchive>(
        [](Link& own, const Listing& listing) { return read_definition(own, listing); });
  }
  collection.archive->learn(link, collection, collection.definition, collection.looked_up);
}

void check_nothing_expired(Link& link, const Collection& collection, Window times) {
  const auto& known = *collection.definition;
  if (!known.policy.expires_reports() && Clock::now() - collection.looked_up < trusted_for) return;
  const auto present = read_definition(link, collection.listing);
  if (!present && known.is_leftover) return;
  if (present && present->companion == known.companion) {
    const auto& expiry = present->policy.expiry;
    const bool is_unmoved = expiry.expired_before == known.policy.expiry.expired_before &&
                            expiry.final_from == known.policy.expiry.final_from;
    if (is_unmoved || expiry.expired_before <= times.from) return;
  }
  throw StaleCollection{"reports have expired meanwhile"};
}

// Of equal times, the one that was stored last is the newest.
std::vector<bson::Document> definitions_named(Link& link, const std::string& name) {
  std::vector<bson::Document> named;
  for (auto& stored : link.find_all(definitions_collection, bson::object("collection", name))) {
    const auto place =
        std::ranges::lower_bound(named, time_defined(stored), std::greater{}, time_defined);
    named.insert(place, std::move(stored));
  }
  return named;
}

// MongoDB retries an upsert by `_id` that loses a race, so exactly one claim takes effect.
Definition claim_definition(Link& link, const Listing& listing, const Definition& definition) {
  const auto stored = encode_definition(link, listing.name, definition);
  link.update_one(definitions_collection, listing.identity, bson::object("$setOnInsert", stored),
                  bson::object("upsert", true));
  return read_definition(link, listing).value_or(definition);
}

bool replace_definition(Link& link, const Listing& listing, const Definition& current,
                        const Definition& changed) {
  if (changed == current && is_newest_of_its_name(link, listing)) return true;
  return link.update_one(definitions_collection, filter_of_unchanged(listing, current),
                         update_towards(encode_definition(link, listing.name, changed),
                                        {"retain_by", "summaries", "archive", "awaits_confirm",
                                         "set_aside", "companion", "owns_pre_images", "bars_ttl"}));
}

bson::Document edges_update(const Listing& listing, const Definition& current,
                            const RetentionPolicy& moved) {
  const auto changed = bson::concat(bson::object("format", newest_format), encode_edges(moved));
  const auto statement =
      bson::object("q", filter_of_unchanged(listing, current), "u", update_towards(changed, {}));
  return bson::object("update", definitions_collection, "updates", bson::array(statement));
}

std::vector<bson::Document> all_definitions(Link& link) {
  return link.find_all(definitions_collection, {});
}

void announce_definition(Link& link, const std::string& name, const Definition& definition) {
  const auto replacement = bson::object("$literal", encode_definition(link, name, definition));
  const auto pipeline = bson::array(bson::object("$replaceWith", replacement));
  link.update_one(definitions_collection, bson::object(id_field, name), pipeline.items,
                  bson::object("upsert", true));
}

void forget_definition(Link& link, const bson::Element& id) {
  link.delete_many(definitions_collection, bson::object(id_field, bson::object("$eq", id)), {});
}

std::vector<bson::Document> leftovers_among(Link& link, std::vector<bson::Document> definitions) {
  if (definitions.empty()) return definitions;
  bson::Builder ids;
  for (const auto& stored : definitions) ids.push(*stored.view().find(id_field));
  const auto has_one_of_ids = bson::object("info.uuid", bson::object("$in", ids.array()));
  for (const bson::View existing : link.list_collections(has_one_of_ids)) {
    const auto uuid = existing.members("info").find("uuid")->uuid();
    std::erase_if(definitions,
                  [&](bson::View stored) { return stored.find(id_field)->uuid() == uuid; });
  }
  return definitions;
}

std::vector<bson::Document> leftovers_named(Link& link, const std::string& name) {
  return leftovers_among(link, definitions_named(link, name));
}

std::vector<bson::Document> definitions_with_companion(Link& link, const std::string& companion) {
  if (companion.empty()) return {};
  const auto* const key = companion.starts_with(label_log_prefix) ? "labels" : "companion";
  return link.find_all(definitions_collection, bson::object(key, companion));
}

bool is_companion_in_use(Link& link, const std::string& companion) {
  const auto definitions = definitions_with_companion(link, companion);
  return leftovers_among(link, definitions).size() < definitions.size();
}

std::vector<std::string> unused_companions(Link& link, const std::string& name) {
  std::vector<std::string> companions;
  for (const auto& leftover : decode_readable(leftovers_named(link, name))) {
    if (!leftover.companion.empty() && !is_companion_in_use(link, leftover.companion))
      companions.push_back(leftover.companion);
  }
  return companions;
}

}  // namespace riffle::store
