#include "support/snapshot.hpp"

#include <map>
#include <memory>
#include <sstream>

#include <boost/json/serialize.hpp>

#include "support/replies.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view definitions = "_riffle";

/// The first batch of a command's cursor, with every BSON type spelled out.
List exact_batch(const Database& database, const Object& command) {
  const auto reply = mongo_reply(database.uri(), command);
  const std::unique_ptr<char, decltype(&bson_free)> text{
      bson_as_canonical_extended_json(bson::Borrowed{reply}.get(), nullptr), bson_free};
  return parse(text.get()).at_pointer("/cursor/firstBatch").as_array();
}

std::map<std::string, Json> listings_by_name(const Database& database) {
  std::map<std::string, Json> listings;
  for (const auto& listing : exact_batch(database, {{"listCollections", 1}})) {
    listings[text_of(listing.at("name"))] = listing;
  }
  return listings;
}

Object create_command(const std::string& name, const Json& listing) {
  Object command{{"create", name}};
  if (listing.at("options").as_object().contains("clusteredIndex")) {
    command["clusteredIndex"] = parse(R"({"key":{"_id":1},"unique":true})");
  }
  return command;
}

List secondary_indexes(const Database& database, const std::string& name) {
  List indexes;
  for (const auto& index : exact_batch(database, {{"listIndexes", name}})) {
    if (index.at("name") != "_id_") indexes.push_back(index);
  }
  return indexes;
}

List documents_in(const Database& database, const std::string& name) {
  const Object order{{name == definitions ? "collection" : "_id", 1}};
  auto documents = exact_batch(database, {{"find", name}, {"sort", order}, {"batchSize", 10'000}});
  if (name != definitions) return documents;
  // Like the UUID, this time differs from one run to the next.
  for (auto& definition : documents) definition.as_object().stable_erase("defined");
  for (const auto& [collection, listing] : listings_by_name(database)) {
    for (auto& definition : documents) {
      if (definition.at("_id") == listing.at("info").at("uuid")) definition.at("_id") = collection;
    }
  }
  return documents;
}

}  // namespace

std::string take_snapshot(const Database& database) {
  const auto listings = listings_by_name(database);
  std::string snapshot;
  const auto add = [&snapshot](const Object& command) { snapshot += serialize(command) + '\n'; };
  for (const auto& [name, listing] : listings) add(create_command(name, listing));
  for (const auto& [name, listing] : listings) {
    if (const auto indexes = secondary_indexes(database, name); !indexes.empty()) {
      add({{"createIndexes", name}, {"indexes", indexes}});
    }
    for (const auto& document : documents_in(database, name)) {
      add({{"insert", name}, {"documents", List(1, document)}});
    }
  }
  return snapshot;
}

void restore_snapshot(const Database& database, const std::string& snapshot) {
  std::istringstream lines{snapshot};
  for (std::string line; std::getline(lines, line);) {
    auto command = parse(line).as_object();
    if (command.contains("insert") && command.at("insert") == Json(definitions)) {
      auto& id = command.at("documents").at(0).at("_id");
      id = listings_by_name(database).at(text_of(id)).at("info").at("uuid");
    }
    database.command(command);
  }
}

}  // namespace riffle::testing
