#include "support/mongod.hpp"

#include <fmt/core.h>

namespace riffle::testing {

using boost::json::object;

namespace {

std::vector<std::string> flags_for(Mongod::Kind kind, std::vector<std::string> flags) {
  flags.emplace_back("--wiredTigerCacheSizeGB=2");
  if (kind == Mongod::Kind::replica_set) flags.emplace_back("--replSet=riffle");
  return flags;
}

}  // namespace

Mongod::Mongod(Kind kind, std::vector<std::string> flags)
    : server_("mongod", flags_for(kind, std::move(flags))) {
  server_.start();
  if (kind == Kind::replica_set) {
    const object member{{"_id", 0}, {"host", server_.address()}};
    const object set{{"_id", "riffle"}, {"members", boost::json::array(1, member)}};
    server_.administer(object{{"replSetInitiate", set}});
  }
  await_writes();
}

Mongod& Mongod::shared() {
  static Mongod instance;
  return instance;
}

void Mongod::start() {
  server_.start();
  await_writes();
}

void Mongod::await_writes() const {
  eventually("mongod is primary", [this] { return server_.takes_writes(); });
}

Database::Database(const Deployment& deployment) {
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
  // The profile that MongoDB makes by itself holds only the last thousand queries or so.
  command(object{{"create", "system.profile"}, {"capped", true}, {"size", 1 << 30}});
  command(object{{"profile", 2}});
  action();
  command(object{{"profile", 0}});
  const object match{{"$match", object{{"ns", fmt::format("{}.{}", name_, collection)}}}};
  const auto add_up =
      parse(R"({"$group":{"_id":0,"sum":{"$sum":{"$max":["$docsExamined","$keysExamined"]}}}})");
  const auto reply = command(object{{"aggregate", "system.profile"},
                                    {"pipeline", boost::json::array{match, add_up}},
                                    {"cursor", object{}}});
  command(object{{"drop", "system.profile"}});
  const auto& sums = reply.at("cursor").at("firstBatch").as_array();
  return sums.empty() ? 0 : sums.front().at("sum").to_number<std::int64_t>();
}

}  // namespace riffle::testing
