#include "support/mongod.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace riffle::testing {

using boost::json::object;

namespace {

std::vector<std::string> flags_for(Mongod::Kind kind, std::vector<std::string> flags) {
  flags.emplace_back("--wiredTigerCacheSizeGB=2");
  if (kind == Mongod::Kind::replica_set) flags.emplace_back("--replSet=riffle");
  return flags;
}

void start_profile(const std::string& uri) {
  // The profile that MongoDB makes by itself holds only the last thousand queries or so.
  mongo_command(uri, object{{"create", "system.profile"}, {"capped", true}, {"size", 1 << 30}});
  mongo_command(uri, object{{"profile", 2}});
}

/// Returns how much was examined in `name_space`.
std::int64_t end_profile(const std::string& uri, std::string_view name_space) {
  mongo_command(uri, object{{"profile", 0}});
  const object match{{"$match", object{{"ns", name_space}}}};
  const auto add_up =
      parse(R"({"$group":{"_id":0,"sum":{"$sum":{"$max":["$docsExamined","$keysExamined"]}}}})");
  const auto reply = mongo_command(uri, object{{"aggregate", "system.profile"},
                                               {"pipeline", boost::json::array{match, add_up}},
                                               {"cursor", object{}}});
  mongo_command(uri, object{{"drop", "system.profile"}});
  const auto& sums = reply.at("cursor").at("firstBatch").as_array();
  return sums.empty() ? 0 : sums.front().at("sum").to_number<std::int64_t>();
}

}  // namespace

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

std::int64_t Database::examined(std::string_view collection,
                                const std::function<void()>& action) const {
  const auto uris = deployment_->storage_uris(name_);
  std::ranges::for_each(uris, start_profile);
  action();
  std::int64_t most = 0;
  for (const auto& uri : uris) {
    most = std::max(most, end_profile(uri, fmt::format("{}.{}", name_, collection)));
  }
  return most;
}

}  // namespace riffle::testing
