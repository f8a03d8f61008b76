#include "riffle/store/layout/skip_scan.hpp"

#include <ranges>

#include <fmt/core.h>

#include "riffle/model/definition.hpp"

namespace riffle::store {
namespace {

std::string step_name(std::size_t step) { return fmt::format("step{}", step); }

/// Passes the documents whose node and time have the types that they have in `entry`.
bson::Document same_types(const Index& index, bson::View entry) {
  bson::Builder filter;
  for (const auto& field : index.fields() | std::views::take(2)) {
    const auto value = *entry.find(field);
    auto types = bson::array(static_cast<std::int32_t>(value.type()));
    if (value.number()) types = bson::array("number");
    if (value.text()) types = bson::array("string", "symbol");
    filter.add(field, bson::object("$type", types));
  }
  return filter.document();
}

}  // namespace

bool SkipScan::is_possible(Link& link, const MongoCollection& collection) {
  const auto server = link.server();
  if (collection.listing.clustered) return server.is_at_least(Release::v7_0);
  return server.is_at_least(server.kind == Server::Kind::router ? Release::v6_0 : Release::v5_0);
}

std::vector<bson::Document> SkipScan::run(Link& link, const MongoCollection& collection,
                                          bson::View start, std::size_t steps) const {
  const auto& field = index.fields().front();
  const auto match = bson::object("$and", bson::array(filter, same_types(index, start),
                                                      bson::object("$expr", is_past_previous)));
  const auto seek =
      bson::array(bson::object("$match", match), bson::object("$sort", index.pattern(order)),
                  bson::object("$limit", 1), bson::object("$project", index.pattern()));

  // The steps add their results to one document, and any will do to begin with.
  bson::Builder stages;
  stages.push(bson::object("$limit", 1));
  stages.push(bson::object("$project", bson::object(id_field, 1)));
  for (std::size_t step = 1; step <= steps; ++step) {
    // A step without a value would not seek. So the first begins at `start`, and likewise the one
    // after the end, whose result is not used.
    const auto found = fmt::format("${}.{}", step_name(step - 1), field);
    const auto previous =
        bson::object("$ifNull", bson::array(bson::object("$arrayElemAt", bson::array(found, 0)),
                                            bson::object("$literal", start.find(field))));
    stages.push(bson::object("$lookup", bson::object("from", collection.name(), "let",
                                                     bson::object("previous", previous), "pipeline",
                                                     seek, "as", step_name(step))));
  }

  std::vector<bson::Document> entries;
  link.aggregate(collection.name(), stages.array(), collection.command_options,
                 [&](bson::View result) {
                   for (std::size_t step = 1; step <= steps; ++step) {
                     const auto entry = result.members(step_name(step)).members("0");
                     if (entry.empty()) break;
                     entries.emplace_back(entry);
                   }
                   return true;
                 });
  return entries;
}

}  // namespace riffle::store
