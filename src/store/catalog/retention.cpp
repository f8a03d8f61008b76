#include "riffle/store/catalog/retention.hpp"

#include <fmt/core.h>

#include "riffle/base/duration.hpp"

namespace riffle::store {
namespace {

struct ArrivalIndex {
  std::string name;
  bool is_unique = false;
  std::optional<std::chrono::seconds> expires_after;
};

std::optional<ArrivalIndex> find_arrival_index(Link& link, const std::string& collection) {
  std::optional<ArrivalIndex> found;
  link.list_indexes(collection, [&found](bson::View index) {
    const auto key = index.members("key");
    // A partial index expires only some documents, by a rule that is its owner's.
    if (key != bson::object(received_field, key.find(received_field)).view() ||
        index.find("partialFilterExpression")) {
      return true;
    }
    found = ArrivalIndex{std::string{index.text("name")}, index.integer("unique") != 0};
    if (index.find("expireAfterSeconds")) {
      found->expires_after = std::chrono::seconds{index.integer("expireAfterSeconds")};
    }
    return !found->expires_after;
  });
  return found;
}

}  // namespace

Retention current_retention(Link& link, const std::string& collection) {
  const auto index = find_arrival_index(link, collection);
  if (!index || !index->expires_after) return {};
  return {to_text(*index->expires_after), index->expires_after};
}

void check_nothing_expires(Link& link, const MongoCollection& collection,
                           const Retention& retention) {
  const auto current = current_retention(link, collection.name()).length;
  if (!retention.length || (current && *current <= *retention.length)) return;
  const auto expiring =
      link.count(collection.name(),
                 bson::object(received_field, bson::object("$lt", wall_time() - *retention.length)),
                 collection.guard);
  if (expiring == 0) return;
  throw Error{Code::conflict,
              fmt::format("retain {} would expire {} stored document{}; send confirm:true to go on",
                          retention.text, expiring, expiring == 1 ? "" : "s"),
              "retain"};
}

void apply_retention(Link& link, const MongoCollection& collection, const Retention& retention) {
  const auto index = find_arrival_index(link, collection.name());
  if ((index ? index->expires_after : std::nullopt) == retention.length) return;
  if (index && !(index->expires_after && retention.length)) {
    if (index->is_unique) {
      throw Error{
          Code::conflict,
          fmt::format("retain would have to drop the unique index {}; drop it yourself first",
                      cite(index->name)),
          "retain"};
    }
    collection.command(link, "dropIndexes", bson::object("index", index->name));
  }
  if (!retention.length) return;
  const auto seconds = retention.length->count();
  if (index && index->expires_after) {
    const auto change = bson::object("name", index->name, "expireAfterSeconds", seconds);
    collection.command(link, "collMod", bson::object("index", change));
    return;
  }
  const auto created = bson::object("key", bson::object(received_field, 1), "name", "riffle_retain",
                                    "expireAfterSeconds", seconds);
  collection.command(link, "createIndexes", bson::object("indexes", bson::array(created)));
}

}  // namespace riffle::store
