#include "support/mongo_process.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "riffle/codec/to_json.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::testing {

Json parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = 300;
  options.numbers = boost::json::number_precision::precise;
  return boost::json::parse(text, {}, options);
}

bson::Document mongo_reply(const std::string& uri, const Json& command) {
  store::start_driver();
  const store::Handle<mongoc_client_t, mongoc_client_destroy> client{
      mongoc_client_new(uri.c_str())};
  const auto text = serialize(command);
  store::Reply reply;
  bson::Writable request;
  const auto* database = mongoc_uri_get_database(mongoc_client_get_uri(client.get()));
  return reply.checked(bson_init_from_json(request.get(), text.c_str(), -1, &reply.error) &&
                       mongoc_client_command_simple(client.get(), database, request.get(), nullptr,
                                                    &reply.document, &reply.error));
}

Json mongo_command(const std::string& uri, const Json& command) {
  const auto answer = mongo_reply(uri, command);
  std::string json;
  json::Writer out{json};
  codec::write_object(out, answer);
  if (answer.view().find("writeErrors")) throw std::runtime_error{json};
  return parse(json);
}

MongoProcess::MongoProcess(std::string program, const std::vector<std::string>& flags)
    : command_{std::move(program), "--bind_ip=127.0.0.1", fmt::format("--port={}", port()),
               "--nounixsocket", "--setParameter=enableTestCommands=1"} {
  if (command_.front() == "mongod") command_.push_back("--dbpath=" + (data_ / "").string());
  command_.insert(command_.end(), flags.begin(), flags.end());
}

void MongoProcess::start() {
  process_.emplace(command_);
  eventually(command_.front() + " listens", [this] {
    if (process_->has_ended()) {
      throw std::runtime_error{
          fmt::format("{} ended, or is not on the PATH: {}", command_.front(), process_->output())};
    }
    return process_->output().find("aiting for connections") != std::string::npos;
  });
}

std::string MongoProcess::uri(std::string_view database) const {
  return fmt::format("mongodb://{}/{}", address(), database);
}

bool MongoProcess::takes_writes() const {
  return is_running() && administer(boost::json::object{{"isMaster", 1}}).at("ismaster").as_bool();
}

void MongoProcess::await_writes() const {
  eventually("mongod is primary", [this] { return takes_writes(); });
}

void MongoProcess::initiate_alone(boost::json::object set) const {
  set["members"] = boost::json::array(1, boost::json::object{{"_id", 0}, {"host", address()}});
  administer(boost::json::object{{"replSetInitiate", set}});
  await_writes();
}

}  // namespace riffle::testing
