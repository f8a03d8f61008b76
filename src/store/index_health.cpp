#include "riffle/store/index_health.hpp"

namespace riffle::store {
namespace {

/// At any depth, since a plan has stages within stages, and through `mongos` a part for each shard.
bool plan_affirms(bson::View plan, std::string_view flag) {
  for (const auto& member : plan) {
    if (member.key() == flag ? bson_iter_as_bool(member.get())
                             : plan_affirms(member.members(), flag)) {
      return true;
    }
  }
  return false;
}

}  // namespace

IndexHealth index_health(Link& link, const std::string& collection, const Index& index) try {
  if (!index.is_compound()) return IndexHealth::sound;
  const auto query = bson::object("find", collection, "hint", index.pattern());
  const auto plan = link.read_command(bson::object("explain", query, "verbosity", "queryPlanner"));
  if (plan_affirms(plan, "isPartial")) return IndexHealth::partial;
  return plan_affirms(plan, "isMultiKey") ? IndexHealth::multikey : IndexHealth::sound;
} catch (const MongoError& error) {
  if (!error.is(ServerCode::bad_value)) throw;
  return IndexHealth::missing;
}

}  // namespace riffle::store
