#include "riffle/engine/latest/latest_reader.hpp"

#include <algorithm>

#include "riffle/codec/merged_data.hpp"

namespace riffle::engine {
namespace {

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

}  // namespace riffle::engine
