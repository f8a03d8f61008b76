#include <algorithm>

#include "riffle/codec/predicate.hpp"
#include "riffle/service/handlers.hpp"
#include "riffle/service/selection_arguments.hpp"
#include "riffle/store/read/row_json.hpp"

namespace riffle::service {
namespace {

struct LatestQuery {
  std::string collection;
  Instant at;
  Filter where;
  Fields fields;
};

/// A node that memory had no answer for. In a collection without nodes, its name is empty.
struct Miss {
  /// Its place in the request.
  std::size_t index = 0;
  std::string node;
  std::optional<LatestCache::Ticket> ticket;

  // What the worker finds.
  std::string row;
  std::optional<store::Newest> newest;
  Clock::time_point read_began;
};

struct Misses {
  std::vector<Miss> list;
  store::CollectionPtr collection;
};

/// Whether the node's newest report is also the newest that passes the filter.
bool settles(const std::optional<store::OwnedRow>& newest, const store::Layout& layout,
             const LatestQuery& query) {
  return !newest || codec::Predicate{query.where}.holds_for({newest->document, layout.shape()});
}

std::string row_or_null(const std::optional<store::OwnedRow>& report, const store::Layout& layout,
                        const LatestQuery& query) {
  if (!report) return "null";
  std::string row;
  row.reserve(std::min(2 * report->document.view().bytes().size(), kibibyte));
  json::Writer out{row};
  codec::Projection fields{query.fields};
  store::write_row(out, layout, report->row(), fields);
  return row;
}

void read_miss(store::Link& link, const store::Collection& collection, const LatestQuery& query,
               Miss& miss) {
  const auto& layout = *collection.layout;
  layout.check_node_given(!miss.node.empty());
  const auto nodes = miss.node.empty() ? std::nullopt : std::optional{Nodes{miss.node}};
  miss.read_began = Clock::now();
  if (miss.ticket) miss.newest = store::find_newest(link, collection, nodes, query.at);
  if (miss.newest && settles(miss.newest->report, layout, query)) {
    miss.row = row_or_null(miss.newest->report, layout, query);
  } else {
    const Selection selection{.nodes = nodes, .to = query.at + Duration{1}, .where = query.where};
    miss.row =
        row_or_null(store::find_first(link, collection, selection, Order::desc), layout, query);
  }
  if (miss.newest && !LatestCache::can_hold(*miss.newest)) miss.newest.reset();
}

Misses read_misses(store::Link& link, const store::CollectionPtr& collection,
                   const LatestQuery& query, std::vector<Miss> wanted) {
  std::size_t bytes = 0;
  for (auto& miss : wanted) {
    read_miss(link, *collection, query, miss);
    bytes += miss.row.size();
    if (bytes > link.limits().reply_bytes) throw reply_too_large(link.limits());
    link.overseer().hold_result(bytes);
  }
  return {std::move(wanted), collection};
}

/// Fills in the rows that memory can answer, and returns the rest.
std::vector<Miss> answer_from_memory(Call& call, const LatestQuery& query, const Nodes& nodes,
                                     std::vector<std::string>& rows) {
  auto& cache = call.service.latest_cache;
  const auto now = Clock::now();
  const bool fresh = call.arguments.flag("fresh");
  const bool may_fill = !fresh && !call.arguments.find("at");
  std::optional<SharedTurn::Use> turn;
  if (query.fields || !query.where.empty()) turn.emplace(call.service.path_searches);
  std::vector<Miss> misses;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (turn && turn->is_over()) {
      misses.push_back({i, nodes[i]});
      continue;
    }
    const auto hit = fresh ? std::nullopt : cache.find(query.collection, nodes[i], query.at, now);
    if (hit && settles(hit->report, hit->layout, query)) {
      rows[i] = row_or_null(hit->report, hit->layout, query);
      continue;
    }
    auto& miss = misses.emplace_back(Miss{i, nodes[i]});
    if (may_fill && !hit) miss.ticket = cache.begin_fill(query.collection, nodes[i], now);
  }
  return misses;
}

std::size_t bytes_of_rows(const std::vector<std::string>& rows) {
  std::size_t bytes = 0;
  for (const auto& row : rows) bytes += row.size();
  return bytes;
}

}  // namespace

Task<> handlers::latest(Call& call) {
  const LatestQuery query{
      .collection = call.collection,
      .at = call.arguments.time("at", call.times, TimeUse::bound).value_or(call.times.now),
      .where = read_filter(call),
      .fields = read_fields(call)};
  auto given = read_nodes(call);
  const auto nodes = given ? std::move(*given) : Nodes(1);
  std::vector<std::string> rows(nodes.size());
  auto wanted = answer_from_memory(call, query, nodes, rows);
  if (!wanted.empty() || nodes.empty()) {
    call.service.cache_streams.consider(query.collection);
    const auto memory = call.session.hold(bytes_of_rows(rows) + wanted.size() * sizeof(Miss));
    // A filter may have to read back through a whole history.
    const auto priority = query.where.empty() ? Priority::quick : Priority::long_running;
    auto [misses, collection] =
        co_await call.on_worker(priority, [query, wanted = std::move(wanted)](auto& link) {
          return link.database().catalog().with(
              link, query.collection, store::Use::read,
              [&](const auto& found) { return read_misses(link, found, query, wanted); });
        });
    for (auto& miss : misses) {
      rows[miss.index] = std::move(miss.row);
      if (!miss.newest) continue;
      call.service.latest_cache.fill(collection, miss.node, *miss.ticket, std::move(*miss.newest),
                                     miss.read_began);
    }
  }
  call.session.check_reply_size(bytes_of_rows(rows));
  call.reply([&](json::Writer& out) {
    const auto write_rows = [&] {
      for (const auto& row : rows) out.value(json::Raw{row});
    };
    call.arguments.find("nodes") ? out.key("rows").array(write_rows)
                                 : out.key("row").value(json::Raw{rows.front()});
  });
}

}  // namespace riffle::service
