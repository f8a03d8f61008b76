#include "support/snapshot.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>

#include "support/replies.hpp"
#include "support/summaries.hpp"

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

/// Without MongoDB's own collections, and the lease, which is of the servers that are running.
/// A time series gets the UUID of its buckets.
std::map<std::string, Json> listings_by_name(const Database& database) {
  constexpr std::string_view buckets = "system.buckets.";
  std::map<std::string, Json> listings;
  const auto all = exact_batch(database, {{"listCollections", 1}});
  for (const auto& listing : all) {
    const auto name = text_of(listing.at("name"));
    if (!name.starts_with("system.") && name != lease_collection) listings[name] = listing;
  }
  for (const auto& listing : all) {
    const auto name = text_of(listing.at("name"));
    if (name.starts_with(buckets))
      listings.at(name.substr(buckets.size())).at("info") = listing.at("info");
  }
  return listings;
}

Object create_command(const std::string& name, const Json& listing) {
  Object command{{"create", name}};
  const auto& options = listing.at("options").as_object();
  if (options.contains("clusteredIndex") && !options.contains("timeseries")) {
    command["clusteredIndex"] = parse(R"({"key":{"_id":1},"unique":true})");
  }
  if (const auto* series = options.if_contains("timeseries")) {
    command["timeseries"] =
        Object{{"timeField", series->at("timeField")}, {"metaField", series->at("metaField")}};
  }
  for (const auto* option : {"expireAfterSeconds", "changeStreamPreAndPostImages"}) {
    if (options.contains(option)) command[option] = options.at(option);
  }
  return command;
}

/// Where a definition, or the state of a maintainer, has the UUID of its collection.
Json* uuid_in(std::string_view collection, Json& document) {
  boost::system::error_code absent;
  return document.find_pointer(collection == definitions ? "/_id" : "/progress/source/uuid",
                               absent);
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
  if (!name.starts_with(definitions)) return documents;
  const auto listings = listings_by_name(database);
  for (auto& document : documents) {
    // Like the UUID, this time differs from one run to the next.
    document.as_object().stable_erase("defined");
    auto* uuid = uuid_in(name, document);
    for (const auto& [collection, listing] : listings) {
      if (uuid != nullptr && *uuid == listing.at("info").at("uuid")) *uuid = collection;
    }
  }
  return documents;
}

}  // namespace

std::string take_snapshot(const Database& database) {
  const auto listings = listings_by_name(database);
  std::map<std::string, std::string> stable_names;
  for (const auto& definition : documents_in(database, std::string{definitions})) {
    if (const auto* companion = definition.as_object().if_contains("companion")) {
      stable_names[text_of(*companion)] = "_riffle." + text_of(definition.at("collection"));
    }
  }
  std::vector<std::string> names;
  names.reserve(listings.size());
  for (const auto& [name, listing] : listings) names.push_back(name);
  std::ranges::sort(names, {}, [&stable_names](const std::string& name) {
    return stable_names.contains(name) ? stable_names.at(name) : name;
  });

  std::string snapshot;
  const auto add = [&snapshot](const Object& command) { snapshot += serialize(command) + '\n'; };
  for (const auto& name : names) add(create_command(name, listings.at(name)));
  for (const auto& name : names) {
    if (const auto indexes = secondary_indexes(database, name); !indexes.empty()) {
      add({{"createIndexes", name}, {"indexes", indexes}});
    }
    for (const auto& document : documents_in(database, name)) {
      add({{"insert", name}, {"documents", List(1, document)}});
    }
  }
  for (const auto& [name, stable] : stable_names) boost::replace_all(snapshot, name, stable);
  return snapshot;
}

void restore_snapshot(const Database& database, const std::string& snapshot) {
  std::istringstream lines{snapshot};
  for (std::string line; std::getline(lines, line);) {
    auto command = parse(line).as_object();
    if (const auto* name = command.if_contains("insert");
        name != nullptr && name->as_string().starts_with(definitions)) {
      if (auto* uuid = uuid_in(text_of(*name), command.at("documents").at(0))) {
        *uuid = listings_by_name(database).at(text_of(*uuid)).at("info").at("uuid");
      }
    }
    database.command(command);
  }
}

}  // namespace riffle::testing
