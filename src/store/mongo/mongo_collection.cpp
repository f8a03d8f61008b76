#include "riffle/store/mongo/mongo_collection.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/model/definition.hpp"

namespace riffle::store {
namespace {

constexpr int sampled_at_each_end = 50;
constexpr std::size_t sampled_bytes_at_each_end = 2 * mebibyte;

Listing to_listing(bson::View entry) {
  const auto options = entry.members("options");
  const auto locale = options.members("collation").text("locale");
  return {.name = std::string{entry.text("name")},
          .type = std::string{entry.text("type")},
          .identity = bson::object(id_field, entry.members("info").find("uuid")),
          .clustered = options.find("clusteredIndex").has_value(),
          .collated = !locale.empty() && locale != "simple"};
}

}  // namespace

void MongoCollection::command(Link& link, std::string_view verb, bson::View arguments) const {
  bson::Builder command;
  command.add(verb, name());
  command.add_all(arguments);
  command.add_all(guard);
  link.write_command(command.view());
}

MongoCollection guarded(Link& link, Listing listing) {
  bson::Document guard;
  if (listing.is_ordinary() && link.server().is_at_least(Release::v6_0)) {
    guard = bson::object("collectionUUID", listing.identity.view().find(id_field));
  }
  return {.listing = std::move(listing), .guard = std::move(guard)};
}

std::optional<Listing> find_listing(Link& link, const std::string& name) {
  std::optional<Listing> listing;
  link.list_collections(bson::object("name", name), [&listing](bson::View entry) {
    listing = to_listing(entry);
    return false;
  });
  return listing;
}

std::vector<Listing> all_listings(Link& link, const std::optional<std::string>& name) {
  std::vector<Listing> listings;
  link.list_collections(bson::object("name", name), [&listings](bson::View entry) {
    if (!is_reserved_collection(entry.text("name"))) listings.push_back(to_listing(entry));
    return true;
  });
  std::ranges::sort(listings, {}, &Listing::name);
  return listings;
}

std::vector<bson::Document> sample(Link& link, const std::string& name) {
  std::vector<bson::Document> documents;
  for (const int direction : {1, -1}) {
    std::size_t bytes = 0;
    const auto options =
        bson::object("sort", bson::object(id_field, direction), "limit", sampled_at_each_end);
    link.find(name, {}, options, [&](bson::View document) {
      documents.emplace_back(document);
      bytes += document.bytes().size();
      return bytes < sampled_bytes_at_each_end;
    });
  }
  return documents;
}

void check_writable(const Listing& listing) {
  if (listing.is_ordinary()) return;
  throw Error{
      Code::unsupported,
      fmt::format("{} is a {}; riffle defines and writes only ordinary collections",
                  cite(listing.name), listing.type == "view" ? "view" : "time-series collection"),
      "coll"};
}

void check_uncollated(const Listing& listing) {
  if (!listing.collated) return;
  throw Error{Code::layout_mismatch,
              fmt::format("{} has a default collation, so nodes would not match exactly; copy it "
                          "into a collection without one",
                          cite(listing.name)),
              "coll"};
}

}  // namespace riffle::store
