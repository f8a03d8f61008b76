#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/engine/latest/latest_lookup.hpp"

namespace riffle::api {
namespace {

engine::LatestQuery read_latest_query(const Request& request) {
  const auto at = request.arguments.time("at", request.times, TimeUse::bound);
  const bool fresh = request.arguments.flag("fresh");
  return {.collection = request.collection,
          .at = at.value_or(request.times.now),
          .where = read_filter(request),
          .fields = read_fields(request),
          .may_use_cache = !fresh,
          .may_fill_cache = !fresh && !at,
          .reply_bytes = request.limits.reply_bytes};
}

std::size_t bytes_of_rows(const std::vector<std::string>& rows) {
  std::size_t bytes = 0;
  for (const auto& row : rows) bytes += row.size();
  return bytes;
}

}  // namespace

Task<> handlers::latest(Client& client, const Request& request, Responder& responder) {
  auto& cache = client.engine().latest_cache;
  const auto query = read_latest_query(request);
  // In a collection without nodes, the one node's name is empty.
  const auto nodes = read_nodes(request).value_or(Nodes(1));
  std::vector<std::string> rows(nodes.size());

  auto misses = engine::answer_from_cache(cache, query, nodes, rows);
  // An empty list still goes to MongoDB, to learn whether there is such a collection.
  if (!misses.empty() || nodes.empty()) {
    client.engine().cache_streams.consider(query.collection);
    const auto memory = client.hold(bytes_of_rows(rows) + std::span{misses}.size_bytes());
    // A filter may have to read back through a whole history.
    const auto priority = query.where.empty() ? Priority::quick : Priority::long_running;
    auto found = co_await client.run_on_collection(
        priority, request, [query, misses = std::move(misses)](auto& link, auto& collection) {
          return engine::read_misses(link, collection, query, misses);
        });
    engine::answer_misses(cache, std::move(found), rows);
  }

  client.check_reply_size(bytes_of_rows(rows));
  responder.reply([&](json::Writer& out) {
    if (!request.arguments.find("nodes")) {
      out.member("row", json::Raw{rows.front()});
      return;
    }
    out.key("rows").array([&] {
      for (const auto& row : rows) out.value(json::Raw{row});
    });
  });
}

}  // namespace riffle::api
