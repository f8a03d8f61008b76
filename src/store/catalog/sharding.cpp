#include "riffle/store/catalog/sharding.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "riffle/base/log.hpp"
#include "riffle/model/path_matcher.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {
namespace {

constexpr std::array refusals_to_shard{ServerCode::illegal_operation,
                                       ServerCode::already_initialized, ServerCode::invalid_options,
                                       ServerCode::operation_failed};

std::string namespace_of(const Link& link, const std::string& collection) {
  return link.database().name() + '.' + collection;
}

/// MongoDB records the key of a time-series collection as fields of its buckets.
std::string field_of_reports(std::string_view field, const Listing& listing) {
  if (!listing.series) return std::string{field};
  if (!lies_within(field, meta_in_buckets)) return listing.series->time_field;
  return listing.series->meta_field.value_or("").append(field.substr(meta_in_buckets.size()));
}

ShardKey to_shard_key(bson::View pattern, const Listing& listing) {
  ShardKey key;
  for (const auto& field : pattern) {
    key.fields.push_back(field_of_reports(field.key(), listing));
    if (field.text()) key.hashed_field = key.fields.back();
  }
  return key;
}

bson::Document find_in_config(Link& link, bson::View filter) {
  const auto query = link.timed(bson::object("find", "collections", "filter", filter));
  Reply reply;
  return reply.checked(
      mongoc_client_read_command_with_opts(link.client(), "config", bson::Borrowed{query}.get(),
                                           nullptr, nullptr, &reply.document, &reply.error));
}

/// It gets the name that MongoDB would give it, so that this does nothing if it exists already.
void ensure_hashed_index(Link& link, const std::string& collection, const ShardKey& key) {
  const auto index = bson::object("key", key.pattern(), "name", *key.hashed_field + "_hashed");
  try {
    link.write_command(bson::object("createIndexes", collection, "indexes", bson::array(index)));
  } catch (const MongoError& error) {
    if (!error.is(ServerCode::index_options_conflict)) throw;
  }
}

}  // namespace

// The layout's index is the whole of a report's address, so a resend reaches the shard of its first
// copy, a node's reports lie together, and even one node's can be split. Without nodes, that would
// send every new report to the last shard.
ShardKey ShardKey::best_for(const Shape& shape) {
  // MongoDB advises against the time in the key of a time-series collection.
  if (shape.layout == LayoutKind::timeseries) return {{*shape.node_field}};
  ShardKey key{make_layout(shape)->index().fields()};
  if (!shape.node_field) key.hashed_field = id_field;
  return key;
}

ShardKey::Fit ShardKey::fit_for(const Shape& shape) const {
  if (shape.layout == LayoutKind::timeseries) {
    return fields.front() == shape.node_field ? Fit::sound : Fit::scatters_reads;
  }
  const auto address = best_for(shape).fields;
  const auto is_in_address = [&](auto& field) { return std::ranges::count(address, field) > 0; };
  if (!std::ranges::all_of(fields, is_in_address)) return Fit::doubles_reports;
  if (!shape.node_field) return Fit::sound;
  // A page asks for one value of the node field, or for a range of `_id`, which a hash scatters.
  const bool is_routed = fields.front() == address.front() && (address.size() > 1 || !hashed_field);
  return is_routed ? Fit::sound : Fit::scatters_reads;
}

bson::Document ShardKey::pattern() const {
  bson::Builder pattern;
  for (const auto& field : fields) {
    if (field == hashed_field) {
      pattern.add(field, "hashed");
    } else {
      pattern.add(field, 1);
    }
  }
  return pattern.document();
}

std::string ShardKey::describe() const {
  auto parts = fields;
  if (hashed_field) std::ranges::replace(parts, *hashed_field, "hashed " + *hashed_field);
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::optional<ShardKey> find_shard_key(Link& link, const Listing& listing) try {
  if (link.server().kind != Server::Kind::router) return std::nullopt;
  const auto collection = std::string{listing.series ? buckets_prefix : ""} + listing.name;
  // MongoDB 4 lists dropped collections too, and 8 those that were moved whole.
  const auto untrue = bson::object("$ne", true);
  const auto reply = find_in_config(link, bson::object(id_field, namespace_of(link, collection),
                                                       "dropped", untrue, "unsplittable", untrue));
  const auto pattern =
      reply.view().members("cursor").members("firstBatch").members("0").members("key");
  return pattern.empty() ? std::nullopt : std::optional{to_shard_key(pattern, listing)};
} catch (const MongoError& error) {
  if (!error.is(ServerCode::unauthorized)) throw;
  return std::nullopt;
}

void check_is_cluster(Link& link) {
  if (link.server().kind == Server::Kind::router) return;
  throw Error{Code::unsupported,
              "shard needs a sharded cluster, and riffle's MongoDB URI does not name a mongos",
              "shard"};
}

void check_shard_key(Link& link, const Listing& listing, const ShardKey& wanted) {
  const auto current = find_shard_key(link, listing);
  if (!current || current == wanted) return;
  throw Error{Code::conflict,
              fmt::format("{} is already sharded by {}, and this layout's key is {}; leave shard "
                          "out to keep it so, or reshard it in MongoDB",
                          cite(listing.name), current->describe(), wanted.describe()),
              "shard"};
}

void shard_collection(Link& link, const std::string& collection, const ShardKey& key) try {
  if (key.hashed_field) ensure_hashed_index(link, collection, key);
  // Needed before MongoDB 6.0.
  link.admin_command(bson::object("enableSharding", link.database().name()));
  link.admin_command(
      bson::object("shardCollection", namespace_of(link, collection), "key", key.pattern()));
} catch (const MongoError& error) {
  if (std::ranges::none_of(refusals_to_shard, [&](auto code) { return error.is(code); })) throw;
  throw Error{Code::conflict,
              fmt::format("{} is defined, but cannot be sharded by {}. {}", cite(collection),
                          key.describe(), error.what()),
              "shard"};
}

// The `_id` of each day and pack begins with its node.
void shard_archive(Link& link, const Listing& collection, const std::string& companion) try {
  if (find_shard_key(link, collection) && !find_shard_key(link, {companion}))
    shard_collection(link, companion, {{std::string{id_field}}});
} catch (const Error& error) {
  if (error.retry()) throw;
  log::warning("the archive of {} stays on one shard: {}", cite(collection.name), error.what());
}

}  // namespace riffle::store
