#include "support/mongod.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "riffle/codec/to_json.hpp"
#include "riffle/store/link.hpp"

namespace riffle::testing {

using boost::json::object;

Json parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = 300;
  options.numbers = boost::json::number_precision::precise;
  return boost::json::parse(text, {}, options);
}

Json mongo_command(const std::string& uri, const Json& command) {
  store::start_driver();
  const store::Handle<mongoc_client_t, mongoc_client_destroy> client{
      mongoc_client_new(uri.c_str())};
  const auto text = serialize(command);
  store::Reply reply;
  bson::Builder request;
  const auto* database = mongoc_uri_get_database(mongoc_client_get_uri(client.get()));
  const auto answer =
      reply.checked(bson_init_from_json(request.get(), text.c_str(), -1, &reply.error) &&
                    mongoc_client_command_simple(client.get(), database, request.get(), nullptr,
                                                 &reply.document, &reply.error));
  std::string json;
  json::Writer out{json};
  codec::write_object(out, answer);
  if (answer.view().find("writeErrors")) throw std::runtime_error{json};
  return parse(json);
}

Mongod::Mongod(Kind kind, std::vector<std::string> flags) : kind_(kind), flags_(std::move(flags)) {
  start();
}

Mongod& Mongod::shared() {
  static Mongod instance;
  return instance;
}

void Mongod::start() {
  std::vector<std::string> command{"mongod",
                                   "--bind_ip=127.0.0.1",
                                   fmt::format("--port={}", port_),
                                   "--dbpath=" + (data_ / "").string(),
                                   "--nounixsocket",
                                   "--wiredTigerCacheSizeGB=2",
                                   "--setParameter=enableTestCommands=1"};
  if (kind_ == Kind::replica_set) command.emplace_back("--replSet=riffle");
  command.insert(command.end(), flags_.begin(), flags_.end());
  process_.emplace(command);
  eventually("mongod listens", [this] {
    if (process_->has_ended()) {
      throw std::runtime_error{"mongod ended, or is not on the PATH: " + process_->output()};
    }
    return process_->output().find("aiting for connections") != std::string::npos;
  });
  if (kind_ == Kind::replica_set && !std::exchange(is_initiated_, true)) {
    const object member{{"_id", 0}, {"host", fmt::format("127.0.0.1:{}", port_)}};
    const object set{{"_id", "riffle"}, {"members", boost::json::array(1, member)}};
    mongo_command(uri("admin"), object{{"replSetInitiate", set}});
  }
  eventually("mongod is primary", [this] {
    return mongo_command(uri("admin"), object{{"isMaster", 1}}).at("ismaster").as_bool();
  });
}

std::string Mongod::uri(std::string_view database) const {
  return fmt::format("mongodb://127.0.0.1:{}/{}", port_, database);
}

Database::Database(Mongod& mongod) {
  static int count = 0;
  name_ = fmt::format("test{}", ++count);
  uri_ = mongod.uri(name_);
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
