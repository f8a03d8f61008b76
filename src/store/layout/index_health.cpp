#include "riffle/store/layout/index_health.hpp"

namespace riffle::store {
namespace {

/// At any depth, since a plan has stages within stages, and through `mongos` a part for each shard.
bool plan_affirms(bson::View plan, std::string_view flag) {
  bool affirms = false;
  for (const auto& member : plan) {
    affirms |= member.key() == flag ? bson_iter_as_bool(member.get())
                                    : plan_affirms(member.members(), flag);
  }
  return affirms;
}

bool serves(bson::View description, const Index& index) {
  std::vector<std::string> ascending;
  for (const auto& field : description.members("key")) {
    ascending.emplace_back(field.number() > Number{0.0} ? field.key() : "");
  }
  const auto locale = description.members("collation").text("locale");
  return ascending == index.fields && (locale.empty() || locale == "simple") &&
         !description.find("partialFilterExpression") && description.integer("hidden") == 0;
}

}  // namespace

std::optional<std::string> find_index(Link& link, const std::string& collection,
                                      const Index& index) {
  std::optional<std::string> name;
  link.list_indexes(collection, [&](bson::View description) {
    if (serves(description, index)) name = description.text("name");
    return !name;
  });
  return name;
}

IndexHealth index_health(Link& link, const std::string& collection, const Index& index) {
  if (!index.is_compound()) return IndexHealth::sound;
  const auto name = find_index(link, collection, index);
  if (!name) return IndexHealth::missing;
  const auto query = bson::object("find", collection, "hint", name);
  const auto plan = link.read_command(bson::object("explain", query, "verbosity", "queryPlanner"));
  return plan_affirms(plan, "isMultiKey") ? IndexHealth::multikey : IndexHealth::sound;
}

}  // namespace riffle::store
