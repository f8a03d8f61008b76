#include "riffle/store/read/lookup.hpp"

#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {

std::optional<OwnedRow> find_by_key(Link& link, const Collection& collection,
                                    std::string_view key) {
  auto document = collection.layout->find(link, collection, key);
  if (!document) return std::nullopt;
  auto location = collection.layout->locate(*document);
  return OwnedRow{std::move(*document), std::move(location)};
}

std::optional<OwnedRow> find_first(Link& link, const Collection& collection,
                                   const Selection& selection, Order order) {
  RowStream stream{link, collection, selection, order, 1};
  const auto* row = stream.next_row();
  if (row == nullptr) return std::nullopt;
  return OwnedRow{bson::Document{row->document}, row->location};
}

Newest find_newest(Link& link, const Collection& collection, const std::optional<Nodes>& nodes,
                   Instant at) {
  Newest newest{find_first(link, collection, {nodes}, Order::desc)};
  if (newest.report && newest.report->location.time > at) {
    const auto after = at + Duration{1};
    const auto next = find_first(link, collection, {.nodes = nodes, .from = after}, Order::asc);
    if (next) newest.holds.to = next->location.time;
    newest.report = find_first(link, collection, {.nodes = nodes, .to = after}, Order::desc);
  }
  if (newest.report) newest.holds.from = newest.report->location.time;
  return newest;
}

}  // namespace riffle::store
