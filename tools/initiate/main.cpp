// initiate HOST:PORT [COMMAND...]
//
// Makes the mongod there the primary of a one-member replica set, or waits for the mongos, and then
// sends it each admin command, given in Extended JSON. MongoDB's packages come without a shell.

#include <iostream>
#include <span>
#include <thread>

#include <fmt/core.h>

#include "riffle/store/mongo/link.hpp"

namespace riffle {
namespace {

constexpr store::ServerCode already_initiated{23};
constexpr std::chrono::minutes timeout{2};

bson::Document administer(mongoc_client_t* client, bson::View command) {
  store::Reply reply;
  return reply.checked(mongoc_client_command_simple(client, "admin", bson::Borrowed{command}.get(),
                                                    nullptr, &reply.document, &reply.error));
}

void configure(mongoc_client_t* client, std::string_view address) {
  const auto member = bson::object("_id", 0, "host", address);
  const auto command_line = administer(client, bson::object("getCmdLineOpts", 1));
  const auto flags = command_line.view().members("parsed");
  const auto set = bson::object(
      "_id", flags.members("replication").text("replSet"), "version", 1, "configsvr",
      flags.members("sharding").text("clusterRole") == "configsvr", "members", bson::array(member));
  try {
    administer(client, bson::object("replSetInitiate", set));
  } catch (const store::MongoError& error) {
    if (!error.is(already_initiated)) throw;
    // The set was last run on another port, and does not know this one as its member.
    administer(client, bson::object("replSetReconfig", set, "force", true));
  }
}

bool has_become_primary(mongoc_client_t* client, std::string_view address) {
  const auto hello = administer(client, bson::object("hello", 1));
  const auto is_primary = hello.view().find("isWritablePrimary");
  if (is_primary && bson_iter_as_bool(is_primary->get())) return true;
  if (hello.view().text("setName").empty()) configure(client, address);
  return false;
}

void await_primary(mongoc_client_t* client, std::string_view address) {
  std::string problem = "it holds no election";
  for (const auto give_up = Clock::now() + timeout; Clock::now() < give_up;) {
    try {
      if (has_become_primary(client, address)) return;
    } catch (const store::MongoError& error) {
      // A mongod that is still loading its set refuses a new one.
      problem = error.what();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  throw std::runtime_error{"mongod did not become primary: " + problem};
}

void initiate(std::string_view address, std::span<char*> commands) {
  store::start_driver();
  const store::Handle<mongoc_client_t, mongoc_client_destroy> client{
      mongoc_client_new(fmt::format("mongodb://{}/?directConnection=true", address).c_str())};
  if (!client) throw std::runtime_error{"the address must be HOST:PORT"};
  mongoc_client_set_error_api(client.get(), MONGOC_ERROR_API_VERSION_2);
  await_primary(client.get(), address);
  for (const auto* text : commands) {
    bson::Writable command;
    if (bson_error_t error; !bson_init_from_json(command.get(), text, -1, &error)) {
      throw std::runtime_error{error.message};
    }
    administer(client.get(), command.view());
  }
}

}  // namespace
}  // namespace riffle

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error{"usage: initiate HOST:PORT [COMMAND...]"};
  riffle::initiate(argv[1], std::span{argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "initiate: " << error.what() << '\n';
  return 1;
}
