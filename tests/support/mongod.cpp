#include "support/mongod.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include <fmt/core.h>

namespace riffle::testing {

using boost::json::object;

namespace {

std::vector<std::string> flags_for(Mongod::Kind kind, std::vector<std::string> flags) {
  flags.emplace_back("--wiredTigerCacheSizeGB=2");
  if (kind == Mongod::Kind::replica_set) flags.emplace_back("--replSet=riffle");
  return flags;
}

void create_profile(const std::string& uri) {
  const auto listed = mongo_command(
      uri, object{{"listCollections", 1}, {"filter", object{{"name", "system.profile"}}}});
  if (!listed.at("cursor").at("firstBatch").as_array().empty()) return;
  // The profile that MongoDB makes by itself holds only the last thousand queries or so.
  mongo_command(uri, object{{"create", "system.profile"}, {"capped", true}, {"size", 1 << 30}});
}

struct Profile {
  Work work;
  /// The `listIndexes` among the commands.
  std::int64_t index_listings = 0;
};

/// All that the profile has of these namespaces. A change stream's wait for news is no command, and
/// the history that it reads is no document of theirs.
Profile read_profile(const std::string& uri, const boost::json::array& name_spaces) {
  const object is_stream{{"command.getMore", object{{"$exists", true}}},
                         {"command.maxTimeMS", object{{"$exists", true}}}};
  const object match{{"$match", object{{"ns", object{{"$in", name_spaces}}},
                                       {"$nor", boost::json::array(1, is_stream)}}}};
  const auto add_up = parse(R"({"$group":{"_id":0,
      "commands":{"$sum":1},
      "index_listings":{"$sum":{"$cond":["$command.listIndexes",1,0]}},
      "examined":{"$sum":{"$max":["$docsExamined","$keysExamined"]}}}})");
  const auto reply = mongo_command(uri, object{{"aggregate", "system.profile"},
                                               {"pipeline", boost::json::array{match, add_up}},
                                               {"cursor", object{}}});
  const auto& sums = reply.at("cursor").at("firstBatch").as_array();
  if (sums.empty()) return {};
  const auto sum = [&](const char* name) {
    return sums.front().at(name).to_number<std::int64_t>();
  };
  return {{sum("commands"), sum("examined")}, sum("index_listings")};
}

}  // namespace

Json date_of(std::int64_t second) {
  return object{{"$date", object{{"$numberLong", std::to_string(second * 1'000)}}}};
}

Mongod::Mongod(Kind kind, std::vector<std::string> flags)
    : server_("mongod", flags_for(kind, std::move(flags))) {
  server_.start();
  if (kind == Kind::replica_set) server_.initiate_alone({{"_id", "riffle"}});
}

Mongod& Mongod::shared() {
  static Mongod instance;
  return instance;
}

void Mongod::start() {
  server_.start();
  server_.await_writes();
}

Database::Database(const Deployment& deployment) : deployment_(&deployment) {
  static int count = 0;
  name_ = fmt::format("test{}", ++count);
  uri_ = deployment.uri(name_);
}

void Database::insert(std::string_view collection, const Json& documents) const {
  command(object{{"insert", collection}, {"documents", documents}});
}

boost::json::array Database::find(std::string_view collection, const Json& filter) const {
  const object query{{"find", collection}, {"filter", filter}, {"batchSize", 1'000'000}};
  return command(query).at("cursor").at("firstBatch").as_array();
}

Work Database::work(std::string_view collection, const std::function<void()>& action) const {
  const boost::json::array name_spaces{fmt::format("{}.{}", name_, collection),
                                       fmt::format("{}.system.buckets.{}", name_, collection)};
  std::map<std::string, Profile> earlier;
  for (const auto& uri : deployment_->storage_uris(name_)) {
    create_profile(uri);
    earlier[uri] = read_profile(uri, name_spaces);
    mongo_command(uri, object{{"profile", 2}});
  }
  const auto start = std::chrono::steady_clock::now();
  action();
  const auto seconds_begun =
      (std::chrono::steady_clock::now() - start) / std::chrono::seconds{1} + 1;
  Work most;
  for (const auto& [uri, before] : earlier) {
    mongo_command(uri, object{{"profile", 0}});
    const auto after = read_profile(uri, name_spaces);
    const auto refreshes = std::min(after.index_listings - before.index_listings, seconds_begun);
    most.commands = std::max(most.commands, after.work.commands - before.work.commands - refreshes);
    most.examined = std::max(most.examined, after.work.examined - before.work.examined);
  }
  return most;
}

}  // namespace riffle::testing
