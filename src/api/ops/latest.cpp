#include <boost/asio/post.hpp>

#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/api/ops/paging.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/engine/latest/fleet_latest.hpp"
#include "riffle/engine/latest/latest_lookup.hpp"

namespace riffle::api {
namespace {

using engine::LatestQuery;
using engine::LatestRows;

constexpr Duration usual_lookback = std::chrono::days{30};

/// Refuses the fields that have no meaning without another.
void check_combination(const Arguments& arguments) {
  const auto has = [&](std::string_view field) { return arguments.find(field).has_value(); };
  if (has("sort")) {
    if (!has("nodes") && !has("prefix")) throw bad_field("sort", "needs nodes or prefix");
    if (has("after")) throw bad_field("after", "cannot be given with sort, which has no pages");
    return;
  }
  if (has("order")) throw bad_field("order", "needs sort");
  if (has("prefix")) return;
  if (has("limit")) throw bad_field("limit", "needs prefix or sort");
  if (has("after")) throw bad_field("after", "needs prefix");
}

std::optional<engine::Ranking> read_ranking(const Request& request) {
  const auto path = request.arguments.text("sort");
  if (!path) return std::nullopt;
  return engine::Ranking{std::string{*path},
                         request.arguments.choice("order", order_names).value_or(Order::desc),
                         read_limit(request)};
}

std::optional<Duration> read_lookback(const Arguments& arguments) {
  const auto text = arguments.text("lookback");
  if (arguments.flag("merge")) return text ? parse_duration(*text, "lookback") : usual_lookback;
  if (text) throw bad_field("lookback", "needs merge");
  return std::nullopt;
}

LatestQuery read_latest_query(const Request& request) {
  const auto& arguments = request.arguments;
  check_combination(arguments);
  const auto at = arguments.time("at", request.times, TimeUse::bound);
  const auto lookback = read_lookback(arguments);
  const bool may_use_cache = !arguments.flag("fresh") && !lookback;
  return {.collection = request.collection,
          .at = at.value_or(request.times.now),
          .where = read_filter(request, "where"),
          .having = read_filter(request, "having"),
          .fields = read_fields(request),
          .ranking = read_ranking(request),
          .lookback = lookback,
          .may_use_cache = may_use_cache,
          .may_fill_cache = may_use_cache && !at,
          .reply_bytes = request.limits.reply_bytes};
}

void write_rows(json::Writer& out, const LatestRows& rows) {
  out.key("rows").array([&] {
    for (std::size_t i = 0; i < rows.size(); ++i) out.value(json::Raw{rows.json_of(i)});
  });
}

/// One value for each of so many nodes, which is null where there is no row.
void write_in_places(json::Writer& out, const LatestRows& rows, std::size_t nodes) {
  for (std::size_t place = 0, next = 0; place < nodes; ++place) {
    if (next < rows.size() && rows.place_of(next) == place) {
      out.value(json::Raw{rows.json_of(next++)});
    } else {
      out.value(nullptr);
    }
  }
}

Task<> answer_for_fleet(Client& client, const Request& request, Responder& responder,
                        LatestQuery query, std::string prefix) {
  const auto fleet = co_await client.run_on_collection(
      Priority::long_running, request,
      [query = std::move(query), range = read_node_range(request, std::move(prefix))](
          auto& link, auto& collection) {
        return engine::read_fleet_latest(link, *collection, query, range);
      });
  responder.reply([&](json::Writer& out) {
    if (fleet.end) write_node_page_end(out, *fleet.end);
    write_rows(out, fleet.rows);
  });
}

Task<> add_misses(Client& client, const Request& request, const LatestQuery& query,
                  std::vector<engine::CacheMiss> misses, LatestRows& rows) {
  auto& engine = client.engine();
  engine.cache_streams.consider(query.collection);
  const auto memory = client.hold(rows.bytes() + std::span{misses}.size_bytes());
  const auto keep = [reactor = engine.reactor,
                     &cache = engine.latest_cache](engine::CacheFill fill) {
    asio::post(reactor,
               [&cache, fill = std::move(fill)]() mutable { std::move(fill).put_into(cache); });
  };
  // A filter or a merge may have to read back through a whole history.
  const bool reads_back = !query.where.empty() || query.lookback;
  auto found = co_await client.run_on_collection(
      reads_back ? Priority::long_running : Priority::quick, request,
      [query, misses = std::move(misses), keep](auto& link, auto& collection) {
        return engine::read_misses(link, collection, query, misses, keep);
      });
  rows.add_all(std::move(found));
}

}  // namespace

Task<> handlers::latest(Client& client, const Request& request, Responder& responder) {
  auto query = read_latest_query(request);
  if (auto prefix = read_prefix(request)) {
    co_await answer_for_fleet(client, request, responder, std::move(query), std::move(*prefix));
    co_return;
  }
  // In a collection without nodes, the one node's name is empty.
  auto listed = read_nodes(request);
  auto nodes = listed ? std::move(*listed) : Nodes(1);
  if (query.ranking) nodes = without_repeats(std::move(nodes));

  LatestRows rows{query.ranking};
  auto misses = engine::answer_from_cache(client.engine().latest_cache, query, nodes, rows);
  // An empty list still goes to MongoDB, to learn whether there is such a collection.
  if (!misses.empty() || nodes.empty()) {
    co_await add_misses(client, request, query, std::move(misses), rows);
  }
  client.check_reply_size(rows.bytes());
  rows.sort();
  responder.reply([&](json::Writer& out) {
    if (query.ranking) {
      write_rows(out, rows);
    } else if (request.arguments.find("nodes")) {
      out.key("rows").array([&] { write_in_places(out, rows, nodes.size()); });
    } else {
      write_in_places(out.key("row"), rows, 1);
    }
  });
}

}  // namespace riffle::api
