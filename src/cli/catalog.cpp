#include "riffle/cli/catalog.hpp"

#include <algorithm>
#include <utility>

#include "riffle/base/duration.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle::cli {

using client::Request;

ServerDefaults defaults_of(Remote& remote) {
  const auto info = remote.call(Request{"info"});
  const auto limit = [&info](std::string_view name) {
    return static_cast<std::size_t>(info["limits"][name].integer().value());
  };
  return {.collection = info["collection"].string(),
          .zone = Zone::named(info["timezone"].string(), "the server's --timezone"),
          .page_rows = limit("page_rows"),
          .batch_reports = limit("batch_reports"),
          .list_items = limit("list_items")};
}

std::optional<CollectionShape> shape_of(Remote& remote, const std::string& collection) {
  const auto name = collection.empty() ? defaults_of(remote).collection : collection;
  const auto reply = remote.call(Request{"collections"}.set("name", name));
  const auto found = reply["collections"].elements();
  if (found.empty()) return std::nullopt;
  const auto definition = found.front()["definition"];
  if (definition.is_null()) {
    const bool is_series = found.front()["type"].string() == "timeseries";
    return is_series ? CollectionShape{"timeseries", true} : CollectionShape{};
  }
  CollectionShape shape{
      .layout = definition["layout"].string(),
      .keeps_milliseconds = definition["precision"].string() == "ms",
      .has_nodes = definition["layout"].string() != "oid" || !definition["node_field"].is_null()};
  if (const auto summaries = definition["summaries"]; !summaries.is_null()) {
    shape.slot = parse_duration(summaries["every"].string(), "summaries.every");
    if (!summaries["retain"].is_null()) {
      const auto time_of = [&definition](std::string_view name) {
        return to_exact_instant(definition[name].string()).value_or(first_time);
      };
      shape.final_before = std::max(time_of("horizon"), time_of("final_before"));
    }
  }
  return shape;
}

client::Query naming_all_nodes(Remote& remote, client::Query query) {
  if (query.nodes || query.prefix) return query;
  if (shape_of(remote, query.collection).value_or(CollectionShape{}).has_nodes) query.prefix = "";
  return query;
}

void each_node_page(Remote& remote, const Request& request,
                    const std::function<bool(const client::Reply&)>& visit) {
  for (auto next = request;;) {
    const auto reply = remote.call(next);
    if (!visit(reply) || !reply["has_next"].is_true()) return;
    next = Request{request}.set("after", reply["last"]);
  }
}

void each_node_list(Remote& remote, const client::Query& query, std::size_t most,
                    const std::function<bool(const std::vector<std::string>&)>& visit) {
  const client::Query listing{.collection = query.collection,
                              .limit = std::min(most, defaults_of(remote).page_rows),
                              .prefix = query.prefix};
  std::vector<std::string> nodes;
  each_node_page(remote, Request{"nodes", listing}, [&](const client::Reply& reply) {
    const auto entries = reply["nodes"].elements();
    const bool is_last_page = !reply["has_next"].is_true();
    for (const auto& entry : entries) {
      nodes.push_back(entry["node"].string());
      if (is_last_page && &entry == &entries.back()) break;
      if (nodes.size() == most && !visit(std::exchange(nodes, {}))) return false;
    }
    return !is_last_page || visit(nodes);
  });
}

}  // namespace riffle::cli
