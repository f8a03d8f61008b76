#include "riffle/engine/latest/latest_lookup.hpp"

#include "riffle/codec/predicate.hpp"
#include "riffle/store/read/row_json.hpp"

namespace riffle::engine {
namespace {

/// A query's `where` and `fields`, prepared for one thread.
class LatestRows {
public:
  explicit LatestRows(const LatestQuery& query)
      : where_(query.where), fields_(query.fields), reply_bytes_(query.reply_bytes) {}

  /// Whether the node's newest report is also the newest that passes the filter.
  bool is_answer(const std::optional<store::OwnedRow>& newest, const store::Layout& layout) {
    return !newest || where_.holds_for({newest->document, layout.shape()});
  }

  std::string json_of(const std::optional<store::OwnedRow>& report, const store::Layout& layout) {
    if (!report) return "null";
    std::string row;
    row.reserve(std::min(2 * report->document.view().bytes().size(), kibibyte));
    json::Writer out{row};
    store::write_row(out, layout, report->view(), fields_);
    store::check_row_size(row.size(), reply_bytes_, layout, report->document);
    return row;
  }

private:
  codec::Predicate where_;
  codec::Projection fields_;
  std::size_t reply_bytes_;
};

void read_miss(store::Link& link, const store::Collection& collection, const LatestQuery& query,
               LatestRows& rows, CacheMiss& miss) {
  const auto& layout = *collection.layout;
  layout.check_node_given(!miss.node.empty());
  const auto nodes = miss.node.empty() ? std::nullopt : std::optional{Nodes{miss.node}};
  miss.read_began = Clock::now();
  if (miss.ticket) miss.newest = store::find_newest(link, collection, nodes, query.at);
  if (miss.newest && rows.is_answer(miss.newest->report, layout)) {
    miss.row = rows.json_of(miss.newest->report, layout);
  } else {
    const Selection selection{.nodes = nodes, .to = query.at + Duration{1}, .where = query.where};
    miss.row = rows.json_of(store::find_first(link, collection, selection, Order::desc), layout);
  }
  if (miss.newest && !LatestCache::can_hold(*miss.newest)) miss.newest.reset();
}

}  // namespace

std::vector<CacheMiss> answer_from_cache(LatestCache& cache, const LatestQuery& query,
                                         const Nodes& nodes, std::vector<std::string>& rows) {
  const auto now = Clock::now();
  LatestRows latest{query};
  std::vector<CacheMiss> misses;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto hit =
        query.may_use_cache ? cache.find(query.collection, nodes[i], query.at, now) : std::nullopt;
    if (hit && latest.is_answer(hit->report, hit->layout)) {
      rows[i] = latest.json_of(hit->report, hit->layout);
      continue;
    }
    auto& miss = misses.emplace_back(CacheMiss{i, nodes[i]});
    if (query.may_fill_cache && !hit) {
      miss.ticket = cache.begin_fill(query.collection, nodes[i], now);
    }
  }
  return misses;
}

CacheMisses read_misses(store::Link& link, const store::CollectionPtr& collection,
                        const LatestQuery& query, std::vector<CacheMiss> misses) {
  LatestRows latest{query};
  std::size_t bytes = 0;
  for (auto& miss : misses) {
    read_miss(link, *collection, query, latest, miss);
    bytes += miss.row.size();
    link.limits().check_reply_size(bytes);
    link.job().reserve_result(bytes);
  }
  return {std::move(misses), collection};
}

void answer_misses(LatestCache& cache, CacheMisses misses, std::vector<std::string>& rows) {
  for (auto& miss : misses.list) {
    rows[miss.index] = std::move(miss.row);
    if (!miss.newest) continue;
    cache.fill(misses.collection, miss.node, *miss.ticket, std::move(*miss.newest),
               miss.read_began);
  }
}

}  // namespace riffle::engine
