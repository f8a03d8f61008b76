#include "riffle/engine/latest/fleet_latest.hpp"

#include "riffle/engine/latest/latest_reader.hpp"

namespace riffle::engine {
namespace {

class LatestPage final : public store::NodeLister {
public:
  LatestPage(store::Link& link, LatestReader& reader, LatestRows& rows)
      : link_(link), reader_(reader), rows_(rows) {}

  void look_at(const store::NodeBatch& batch) override {
    const auto& nodes = batch.spans;
    seen_.assign(nodes.size(), std::nullopt);
    auto held = rows_.bytes();
    reader_.read(nodes, [&](LatestRow row) {
      held += row.json.size();
      link_.job().reserve_result(held);
      const auto place = row.place;
      seen_[place] = std::move(row);
    });
  }

  bool is_listed(std::size_t number) const override { return seen_[number].has_value(); }

  bool try_add(std::size_t number) override {
    const auto& limits = link_.limits();
    const auto with_row = json_bytes_ + seen_[number]->json_bytes;
    if (rows_.size() > 0 && with_row > std::min(limits.page_bytes, limits.reply_bytes / 2)) {
      return false;
    }
    json_bytes_ = with_row;
    rows_.add(std::move(*seen_[number]));
    return true;
  }

private:
  store::Link& link_;
  LatestReader& reader_;
  LatestRows& rows_;
  std::size_t json_bytes_ = 0;
  std::vector<std::optional<LatestRow>> seen_;
};

}  // namespace

FleetRows read_fleet_latest(store::Link& link, const store::Collection& collection,
                            const LatestQuery& query, const store::NodePageRequest& request) {
  LatestReader reader{link, collection, query};
  if (!query.ranking) {
    FleetRows fleet;
    LatestPage page{link, reader, fleet.rows};
    fleet.end = store::page_nodes(link, collection, query.selection, request, page);
    return fleet;
  }
  LatestRows ranked{query.ranking};
  store::NodeStream nodes{link, collection, query.selection};
  while (const auto* batch = nodes.next()) {
    reader.read(batch->spans, [&](LatestRow row) {
      ranked.add(std::move(row));
      link.limits().check_reply_size(ranked.bytes());
      link.job().reserve_result(ranked.bytes());
    });
  }
  ranked.sort();
  return {std::move(ranked)};
}

}  // namespace riffle::engine
