#include "riffle/engine/latest/latest_lookup.hpp"

#include "riffle/engine/latest/latest_reader.hpp"

namespace riffle::engine {
namespace {

/// Some of the misses, in the form that a LatestReader takes.
struct MissList {
  std::vector<const CacheMiss*> misses;
  std::vector<NodeWindow> nodes;
};

}  // namespace

std::vector<CacheMiss> answer_from_cache(LatestCache& cache, OpenCollection& collection,
                                         const LatestQuery& query, LatestRows& rows) {
  const auto nodes = query.selection.named_nodes();
  const auto now = Clock::now();
  LatestRowMaker maker{query};
  std::vector<CacheMiss> misses;
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    const auto& node = nodes[place];
    const auto* hit =
        query.may_use_cache ? cache.find(collection.latest, node, query.at, now) : nullptr;
    if (hit != nullptr && !*hit) continue;
    if (hit != nullptr && maker.passes_where(*collection.definition->layout, (*hit)->document)) {
      if (auto row = maker.row_of(place, *collection.definition->layout, (*hit)->view())) {
        rows.add(std::move(*row));
      }
      continue;
    }
    auto& miss = misses.emplace_back(CacheMiss{place, node});
    if (query.may_fill_cache && hit == nullptr)
      miss.ticket = cache.begin_fill(collection.latest, node, now);
  }
  return misses;
}

LatestRows read_misses(store::Link& link, const store::CollectionPtr& collection,
                       const LatestQuery& query, const std::vector<CacheMiss>& misses,
                       const std::function<void(CacheFill)>& keep) {
  MissList for_cache;
  MissList others;
  for (const auto& miss : misses) {
    auto& list = miss.ticket ? for_cache : others;
    list.misses.push_back(&miss);
    list.nodes.push_back({miss.node, query.selection.window()});
  }

  LatestRows rows{query.ranking};
  const auto taking_from = [&](const MissList& list) {
    return [&](LatestRow row) {
      row.place = list.misses[row.place]->place;
      rows.add(std::move(row));
      link.limits().check_reply_size(rows.bytes());
      link.job().reserve_result(rows.bytes());
    };
  };
  const auto began = Clock::now();
  LatestReader reader{link, *collection, query};
  reader.read_newest(for_cache.nodes, taking_from(for_cache), [&](auto i, store::Newest newest) {
    if (!LatestCache::can_hold(newest)) return;
    keep({collection, *for_cache.misses[i], std::move(newest), began});
  });
  reader.read(others.nodes, taking_from(others));
  return rows;
}

}  // namespace riffle::engine
