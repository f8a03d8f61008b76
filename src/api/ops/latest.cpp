#include "riffle/engine/latest.hpp"

#include <boost/asio/post.hpp>

#include "api/arguments/selection.hpp"
#include "api/ops/paging.hpp"
#include "riffle/api/op.hpp"
#include "riffle/base/duration.hpp"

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
          .selection = request.selection,
          .having = read_filter(request, "having"),
          .fields = read_fields(request),
          .ranking = read_ranking(request),
          .lookback = lookback,
          .may_use_cache = may_use_cache,
          .may_fill_cache = may_use_cache && !at,
          .reply_bytes = request.limits.reply_bytes};
}

/// The rows as JSON values with commas between. Of the first `places` nodes, each that has no row
/// gets a null.
std::string json_of(const LatestRows& rows, std::size_t places) {
  std::string text;
  text.reserve(rows.bytes() + rows.size() + short_line_bytes);
  for (std::size_t place = 0, next = 0; place < places || next < rows.size(); ++place) {
    const bool has_row = next < rows.size() && (places == 0 || rows.place_of(next) == place);
    if (place > 0) text += ',';
    text += has_row ? rows.record_of(next++) : "null";
  }
  return text;
}

/// The body for a query that has a format of its own. A large one is written by a worker.
Task<std::string> formatted(Client& client, const Request& request, const LatestQuery& query,
                            LatestRows rows) {
  const auto bytes = rows.bytes();
  auto write = [query, rows = std::move(rows), &limits = request.limits](JobContext& job) {
    std::string records;
    for (std::size_t i = 0; i < rows.size(); ++i) records += rows.record_of(i);
    auto text = query.format(query.fields)->finish(std::move(records), limits);
    job.note_result(text.size());
    return text;
  };
  if (JobContext here; bytes <= reactor_text_bytes) co_return write(here);
  const auto memory = client.hold(bytes);
  co_return co_await client.waiter().run(Priority::quick, request.deadline, std::move(write));
}

Task<> answer_for_fleet(Client& client, const Request& request, Responder& responder,
                        LatestQuery query) {
  auto fleet = co_await client.run_on_collection(
      Priority::long_running, request,
      [query, page = read_node_page(request)](auto& link, auto& collection) {
        return engine::read_fleet_latest(link, *collection, query, page);
      });
  ReadReply reply;
  if (fleet.end) add_node_page_end(reply, *fleet.end);
  reply.set_list("rows", query.format
                             ? co_await formatted(client, request, query, std::move(fleet.rows))
                             : json_of(fleet.rows, 0));
  responder.reply_to_read(std::move(reply));
}

Task<> add_misses(Client& client, const Request& request, const LatestQuery& query,
                  std::vector<engine::CacheMiss> misses, LatestRows& rows) {
  auto& engine = client.engine();

  const auto memory = client.hold(rows.bytes() + std::span{misses}.size_bytes());
  const auto keep = [&engine](engine::CacheFill fill) {
    asio::post(engine.reactor, [&engine, fill = std::move(fill)]() mutable {
      auto& open = *engine.collections.open(fill.collection->name());
      if (!engine.feed.adopt(open, fill.collection)) return;
      engine.latest_cache.fill(open.latest, *fill.collection->layout, fill.miss.node,
                               *fill.miss.ticket, std::move(fill.newest), fill.read_began);
    });
  };
  // A filter or a merge may have to read back through a whole history.
  const bool reads_back = !query.selection.where.empty() || query.lookback;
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
  if (&responder.encoding() != &json_encoding) query.format = responder.encoding().row_format();
  if (query.selection.prefix) {
    co_await answer_for_fleet(client, request, responder, std::move(query));
    co_return;
  }
  auto& listed = query.selection.nodes;
  if (query.ranking && listed) listed = without_repeats(std::move(*listed));
  const auto nodes = query.selection.named_nodes();
  LatestRows rows{query.ranking};
  auto misses =
      engine::answer_from_cache(client.engine().latest_cache,
                                *client.engine().collections.open(request.collection), query, rows);
  // An empty list still goes to MongoDB, to learn whether there is such a collection.
  if (!misses.empty() || nodes.empty()) {
    co_await add_misses(client, request, query, std::move(misses), rows);
  }
  client.check_reply_size(rows.bytes());
  rows.sort();
  if (const auto observe = responder.node_observer()) {
    for (std::size_t i = 0; i < rows.size(); ++i) observe(nodes[rows.place_of(i)]);
  }
  auto body = query.format ? co_await formatted(client, request, query, std::move(rows))
                           : json_of(rows, query.ranking ? 0 : nodes.size());
  ReadReply reply;
  if (request.arguments.find("nodes")) {
    reply.set_list("rows", std::move(body));
  } else {
    reply.set_body("row", std::move(body));
  }
  responder.reply_to_read(std::move(reply));
}

}  // namespace riffle::api
