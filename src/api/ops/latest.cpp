#include "riffle/engine/fleet/latest.hpp"

#include "api/arguments/selection.hpp"
#include "api/ops/paging.hpp"
#include "api/ops/present.hpp"
#include "riffle/api/op.hpp"

namespace riffle::api {
namespace {

using engine::LatestQuery;
using engine::LatestRows;

// So much takes under a millisecond to write out. A merge takes longer than a report does.
constexpr std::size_t state_bytes_on_reactor = 512 * kibibyte;
constexpr std::size_t merged_bytes_on_reactor = 32 * kibibyte;

/// Refuses the fields that have no meaning without another.
void check_combination(const Request& request) {
  const auto& arguments = request.arguments;
  const auto has = [&](std::string_view field) { return arguments.find(field).has_value(); };
  if (has("lookback") && !arguments.flag("merge")) throw bad_field("lookback", "needs merge");
  if (has("sort")) {
    if (!has("nodes") && !request.selection.prefix)
      throw bad_field("sort", "needs nodes, prefix or match");
    if (has("after")) throw bad_field("after", "cannot be given with sort, which has no pages");
    return;
  }
  if (has("order")) throw bad_field("order", "needs sort");
  if (request.selection.prefix) return;
  if (has("limit")) throw bad_field("limit", "needs prefix or sort");
  if (has("after")) throw bad_field("after", "needs prefix");
}

LatestQuery read_latest_query(const Request& request, const Encoding& encoding) {
  const auto& arguments = request.arguments;
  check_combination(request);
  LatestQuery query{{.selection = request.selection,
                     .defaults_to_all = false,
                     .at = arguments.time("at", request.times, TimeUse::bound),
                     .having = read_filter(request, "having"),
                     .fields = read_fields(request)}};
  if (arguments.flag("merge")) query.nodes.lookback = read_lookback(arguments);
  if (const auto path = arguments.text("sort")) {
    query.nodes.paths.emplace_back(*path);
    query.order = arguments.choice("order", order_names).value_or(Order::desc);
    if (auto& listed = query.nodes.selection.nodes) listed = without_repeats(std::move(*listed));
  }
  if (query.order || request.selection.prefix) query.page = read_node_page(request);
  if (&encoding != &json_encoding) query.format = encoding.row_format();
  return query;
}

/// Nothing if that would need MongoDB, or take too long.
std::optional<LatestRows> try_on_reactor(const Request& request, const LatestQuery& query,
                                         const engine::FleetSnapshot& snapshot) try {
  std::size_t bytes = 0;
  for (const auto& entry : snapshot.listed) {
    if (!snapshot.trusts(entry)) return std::nullopt;
    bytes += entry.state.bytes();
  }
  if (const auto& selection = query.nodes.selection; selection.is_narrowed()) {
    for (const auto& node : selection.named_nodes())
      bytes += selection.match_bytes_of(snapshot.collection->layout->shape().spelling_of(node));
  }
  if (bytes > (query.nodes.lookback ? merged_bytes_on_reactor : state_bytes_on_reactor))
    return std::nullopt;
  JobContext here;
  return engine::read_latest({here, request.limits, *snapshot.collection, &snapshot}, query);
} catch (const engine::StateSource::NeedsLink&) {
  return std::nullopt;
}

Task<LatestRows> read_on_worker(Client& client, const Request& request, const LatestQuery& query,
                                std::optional<engine::FleetSnapshot> snapshot) {
  using enum engine::FleetUse::Reach;
  const auto of_page = query.nodes.having.empty() && !query.nodes.selection.is_narrowed()
                           ? one_page
                           : until_page_is_full;
  const auto read = [query](const engine::StateSource& source) {
    return engine::read_latest(source, query);
  };
  return run_on_states(client, request, query.nodes, query.order ? all : of_page, read,
                       std::move(snapshot));
}

/// The rows as JSON values with commas between. Of the first `places` nodes, each that has no row
/// gets a null.
std::string json_of(LatestRows found, std::size_t places) {
  const auto& rows = found.rows;
  if (rows.size() == 1 && places <= 1) return std::move(found.records);
  std::string text;
  text.reserve(found.records.size() + rows.size() + short_line_bytes);
  for (std::size_t place = 0, next = 0; place < places || next < rows.size(); ++place) {
    const bool has_row = next < rows.size() && (places == 0 || rows[next].place == place);
    if (place > 0) text += ',';
    text += has_row ? found.record_of(next++) : "null";
  }
  return text;
}

/// The body for a query that has a format of its own. A large one is written by a worker.
Task<std::string> formatted(Client& client, const Request& request, const LatestQuery& query,
                            std::string records) {
  const auto bytes = records.size();
  auto write = [query, records = std::move(records), &limits = request.limits](JobContext& job) {
    auto text = query.format(query.nodes.fields)->finish(records, limits);
    job.note_result(text.size());
    return text;
  };
  if (JobContext here; bytes <= reactor_text_bytes) co_return write(here);
  const auto memory = client.hold(bytes);
  co_return co_await client.waiter().run(Priority::quick, request.deadline, std::move(write));
}

}  // namespace

Task<> handlers::latest(Client& client, const Request& request, Responder& responder) {
  auto query = read_latest_query(request, responder.encoding());
  co_await list_few_nodes(client, request, query.nodes);
  const auto& selection = query.nodes.selection;
  auto& engine = client.engine();
  auto snapshot = engine.fleet.snapshot_of_list(*engine.collections.open(request.collection),
                                                query.nodes, read_max_age(request.arguments));
  auto found = snapshot ? try_on_reactor(request, query, *snapshot) : std::nullopt;
  if (!found) found = co_await read_on_worker(client, request, query, std::move(snapshot));
  client.check_reply_size(found->records.size());

  const auto nodes = selection.prefix ? std::span<const std::string>{} : selection.named_nodes();
  if (const auto observe = responder.node_observer(); observe && !nodes.empty()) {
    for (const auto& row : found->rows) observe(nodes[row.place]);
  }
  ReadReply reply;
  if (found->end) add_node_page_end(reply, *found->end);
  auto body = query.format ? co_await formatted(client, request, query, std::move(found->records))
                           : json_of(std::move(*found), query.order ? 0 : nodes.size());
  if (selection.prefix || request.arguments.find("nodes")) {
    reply.set_list("rows", std::move(body));
  } else {
    reply.set_body("row", std::move(body));
  }
  responder.reply_to_read(std::move(reply));
}

}  // namespace riffle::api
