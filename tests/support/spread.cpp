#include "support/spread.hpp"

#include <span>

#include <fmt/core.h>

namespace riffle::testing {

Numbers ClusterStack::documents_by_shard() const {
  Numbers counts;
  for (const auto& uri : cluster.storage_uris(database.name())) {
    counts.push_back(mongo_command(uri, Object{{"count", "reports"}}).at("n").as_int64());
  }
  return counts;
}

Chunks::Chunks(const Database& database, Wire& wire, std::string_view request)
    : cluster_(database.deployment()),
      namespace_(database.name() + ".reports"),
      definition_(wire.ok(request, {{"shard", true}}).at("definition")) {}

Object Chunks::key_at(std::string_view node, std::int64_t second) const {
  if (definition_.at("layout") == "key") {
    const auto* fraction = definition_.at("precision") == "ms" ? "000" : "";
    return {{"_id", fmt::format("{}.{:010}{}", node, second, fraction)}};
  }
  Object key{{text_of(definition_.at("node_field")), node}};
  if (definition_.at("layout") == "index") {
    key[text_of(definition_.at("time_field"))] =
        definition_.at("time_type") == "date" ? date_of(second) : Json(second);
  }
  key["_id"] = Object{{"$oid", fmt::format("{:08x}{:016x}", second, 0)}};
  return key;
}

void Chunks::split(std::string_view node, std::int64_t second) const {
  cluster_.administer(Object{{"split", namespace_}, {"middle", key_at(node, second)}});
}

void Chunks::move(std::string_view node, std::int64_t second, std::size_t shard) const {
  cluster_.administer(Object{{"moveChunk", namespace_},
                             {"find", key_at(node, second)},
                             {"to", Cluster::shard_names.at(shard)}});
}

void define_reports(Stack& stack, std::string_view request) {
  if (!stack.database.deployment().is_sharded()) {
    stack.wire.ok(request);
    return;
  }
  const Chunks chunks{stack.database, stack.wire, request};
  const std::array<std::pair<const char*, int>, 4> starts{
      {{"0", 0}, {"1", 20}, {"a", 3}, {"b", 905}}};
  for (const auto& [node, second] : std::span{starts}.subspan(1)) chunks.split(node, second);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    chunks.move(starts[i].first, starts[i].second, i % 2);
  }
}

}  // namespace riffle::testing
