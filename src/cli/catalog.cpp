#include "riffle/cli/catalog.hpp"

namespace riffle::cli {

using client::Json;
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
  const auto reply = remote.call(Request{"collections"});
  for (const auto entry : reply["collections"].elements()) {
    if (entry["name"].string() != name) continue;
    const auto definition = entry["definition"];
    if (definition.is_null()) return CollectionShape{};
    return CollectionShape{
        .layout = definition["layout"].string(),
        .keeps_milliseconds = definition["precision"].string() == "ms",
        .has_nodes = definition["layout"].string() != "oid" || !definition["node_field"].is_null()};
  }
  return std::nullopt;
}

void each_node(Remote& remote, const Request& request, const std::function<void(Json)>& visit) {
  for (auto next = request;;) {
    const auto reply = remote.call(next);
    for (const auto node : reply["nodes"].elements()) visit(node);
    if (!reply["has_next"].is_true()) return;
    next = Request{request}.set("after", reply["last"]);
  }
}

void with_nodes(Remote& remote, client::Query query,
                const std::function<void(const client::Query&)>& visit) {
  if (query.nodes || !shape_of(remote, query.collection).value_or(CollectionShape{}).has_nodes) {
    visit(query);
    return;
  }
  const auto most = defaults_of(remote).list_items;
  auto& nodes = query.nodes.emplace();
  each_node(remote, Request{"nodes", {.collection = query.collection}}, [&](Json entry) {
    if (nodes.size() == most) {
      visit(query);
      nodes.clear();
    }
    nodes.push_back(entry["node"].string());
  });
  visit(query);
}

client::Query with_all_nodes(Remote& remote, const client::Query& query) {
  auto whole = query;
  whole.nodes.reset();
  with_nodes(remote, query, [&](const client::Query& part) {
    if (!part.nodes) return;
    auto& nodes = whole.nodes ? *whole.nodes : whole.nodes.emplace();
    nodes.insert(nodes.end(), part.nodes->begin(), part.nodes->end());
  });
  return whole;
}

}  // namespace riffle::cli
