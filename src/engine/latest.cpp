#include "riffle/engine/latest.hpp"

#include <algorithm>
#include <span>

#include "riffle/codec/merged_data.hpp"
#include "riffle/store/read/search.hpp"

namespace riffle::engine {
namespace {

/// Reads the latest rows of many nodes from MongoDB, within one job.
class LatestReader {
public:
  using NodeList = std::span<const NodeWindow>;
  /// A row's place is that of its node in the list. Rows come in any order.
  using TakeRow = std::function<void(LatestRow)>;

  LatestReader(store::Link& link, const store::Collection& collection, const LatestQuery& query);

  void read(NodeList nodes, const TakeRow& take);

  /// As `read` without a merge, and also gives `keep` each node's newest report, whatever `where`
  /// is.
  void read_newest(NodeList nodes, const TakeRow& take,
                   const std::function<void(std::size_t, store::Newest)>& keep);

private:
  using TakeReport = std::function<void(std::size_t, const store::Row&)>;

  std::vector<NodeWindow> searches_of(NodeList nodes) const;
  void find_passing(std::span<const NodeWindow> searches, const TakeReport& take);
  void read_merged(NodeList nodes, std::size_t first_place, const TakeRow& take);
  TakeReport making_rows(const TakeRow& take);

  store::Link& link_;
  const store::Collection& collection_;
  const store::Layout& layout_;
  const LatestQuery& query_;
  LatestRowMaker maker_;
  /// What a merge must find. Absent for everything.
  Fields merged_paths_;
};

Fields paths_needed_by(const LatestQuery& query) {
  auto paths = query.fields;
  if (!paths) return paths;
  for (const auto& condition : query.having) paths->push_back(condition.path);
  if (query.ranking) paths->push_back(query.ranking->path);
  return paths;
}

/// One node's merge.
struct Merge {
  /// The layout's own fields of the newest report.
  store::OwnedRow newest;
  codec::MergedData data;
};

bson::Document own_fields(bson::View report, const Shape& shape) {
  bson::Builder own;
  for (const auto& member : report) {
    if (shape.owns(member.key())) own.add(member.key(), member);
  }
  return own.document();
}

/// Some of the misses, in the form that a LatestReader takes.
struct MissList {
  std::vector<const CacheMiss*> misses;
  std::vector<NodeWindow> nodes;
};

class LatestPage final : public store::NodeLister {
public:
  LatestPage(store::Link& link, LatestReader& reader, LatestRows& rows)
      : link_(link), reader_(reader), rows_(rows) {}

  void look_at(const store::NodeBatch& batch) override {
    const auto& nodes = batch.spans;
    seen_.assign(nodes.size(), std::nullopt);
    auto held = rows_.bytes();
    reader_.read(nodes, [&](LatestRow row) {
      held += row.record.size();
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

LatestReader::LatestReader(store::Link& link, const store::Collection& collection,
                           const LatestQuery& query)
    : link_(link),
      collection_(collection),
      layout_(*collection.layout),
      query_(query),
      maker_(query),
      merged_paths_(paths_needed_by(query)) {}

void LatestReader::read(NodeList nodes, const TakeRow& take) {
  if (!query_.lookback) {
    find_passing(searches_of(nodes), making_rows(take));
    return;
  }
  // A merge holds at least one report of each of its nodes until it ends.
  for (std::size_t done = 0; done < nodes.size();) {
    const auto count = std::min(nodes.size() - done, collection_.sizes->documents_in_reply());
    read_merged(nodes.subspan(done, count), done, take);
    done += count;
  }
}

void LatestReader::read_newest(NodeList nodes, const TakeRow& take,
                               const std::function<void(std::size_t, store::Newest)>& keep) {
  const auto take_report = making_rows(take);
  auto searches = searches_of(nodes);
  store::find_newest(link_, collection_, nodes, query_.at, [&](auto place, store::Newest newest) {
    const auto& report = newest.report;
    if (!report || maker_.passes_where(layout_, report->document)) {
      searches[place].window = Window::none();
      if (report) take_report(place, report->view());
    }
    keep(place, std::move(newest));
  });
  find_passing(searches, take_report);
}

std::vector<NodeWindow> LatestReader::searches_of(NodeList nodes) const {
  std::vector<NodeWindow> searches;
  for (const auto& [node, times] : nodes)
    searches.push_back({node, times.within({.to = query_.at + Duration{1}})});
  return searches;
}

/// The newest report of each search that passes `where`.
void LatestReader::find_passing(std::span<const NodeWindow> searches, const TakeReport& take) {
  store::search(link_, collection_, searches, Order::desc, [&](auto place, const store::Row& row) {
    if (!maker_.passes_where(layout_, row.document)) return true;
    take(place, row);
    return false;
  });
}

LatestReader::TakeReport LatestReader::making_rows(const TakeRow& take) {
  return [this, &take](std::size_t place, const store::Row& report) {
    if (auto row = maker_.row_of(place, layout_, report)) take(std::move(*row));
  };
}

void LatestReader::read_merged(NodeList nodes, std::size_t first_place, const TakeRow& take) {
  std::vector<std::optional<Merge>> merges(nodes.size());
  std::size_t bytes = 0;
  const auto add = [&](codec::MergedData& data, const store::Row& row) {
    bytes -= data.bytes();
    data.add_earlier({row.document, layout_.shape()}, row.location.time);
    bytes += data.bytes();
    link_.limits().check_reply_size(bytes);
    link_.job().reserve_result(bytes);
  };

  std::vector<NodeWindow> earlier;
  for (const auto& span : nodes) earlier.push_back({span.node, Window::none()});
  find_passing(searches_of(nodes), [&](std::size_t i, const store::Row& row) {
    auto& merge = merges[i].emplace(Merge{{own_fields(row.document, layout_.shape()), row.location},
                                          codec::MergedData{merged_paths_}});
    add(merge.data, row);
    const auto time = row.location.time;
    if (!merge.data.is_complete())
      earlier[i].window = nodes[i].window.within({time - *query_.lookback, time + Duration{1}});
  });
  store::search(link_, collection_, earlier, Order::desc, [&](auto i, const store::Row& row) {
    if (maker_.passes_where(layout_, row.document)) add(merges[i]->data, row);
    return !merges[i]->data.is_complete();
  });

  for (std::size_t i = 0; i < merges.size(); ++i) {
    const auto merge = std::exchange(merges[i], std::nullopt);
    if (!merge) continue;
    bson::Builder document;
    document.add_all(merge->newest.document);
    merge->data.add_values_to(document);
    const store::Row report{document.view(), merge->newest.location};
    auto row = maker_.row_of(first_place + i, layout_, report, merge->data.times());
    if (row) take(std::move(*row));
  }
}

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
