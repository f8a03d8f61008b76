#include "riffle/store/read/search.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t most_rows = 10'000;

Newest newest_of(const Row& row, Instant until = Instant::max()) {
  return {OwnedRow{bson::Document{row.document}, row.location}, {row.location.time, until}};
}

}  // namespace

void search(Link& link, const Collection& collection, std::span<const NodeWindow> searches,
            Order order, const SearchVisit& visit) {
  search_in_batches(link, collection, searches, order, {},
                    [&](std::size_t i, std::span<const Row> rows, bool /*is_last*/) {
                      return std::ranges::all_of(rows,
                                                 [&](const Row& row) { return visit(i, row); });
                    });
}

void search_in_batches(Link& link, const Collection& collection,
                       std::span<const NodeWindow> searches, Order order, SearchPace pace,
                       const SearchBatchVisit& visit) {
  struct Open {
    std::size_t search;
    RangeCursor cursor;
  };
  const ReadContext context{&link, collection, order};
  std::vector<Open> open;
  for (std::size_t i = 0; i < searches.size(); ++i) {
    if (auto range = context.layout().range_for(searches[i])) {
      open.push_back({i, {context, std::move(*range)}});
    }
  }
  std::vector<Row> rows;
  for (BatchSize size{pace.first_rows, DocumentSizes::reply_bytes}; !open.empty();
       size.rows = std::min(size.rows * pace.growth, most_rows)) {
    auto round = std::exchange(open, {});
    fetch_many(
        context, round.size(), [&](std::size_t i) { return round[i].cursor.next_read(size); },
        [&](std::size_t i, const Batch& batch) {
          round[i].cursor.pass(batch);
          rows.clear();
          for (std::size_t n = 0; n < batch.size(); ++n) {
            Row row{batch[n], context.layout().locate(batch[n])};
            if (row.location.fits()) rows.push_back(std::move(row));
          }
          if (visit(round[i].search, rows, batch.is_last()) && !batch.is_last()) {
            open.push_back(std::move(round[i]));
          }
        });
  }
}

void find_newest(Link& link, const Collection& collection, std::span<const NodeWindow> nodes,
                 Instant at, const std::function<void(std::size_t, Newest)>& take) {
  const auto after = at + Duration{1};
  std::vector<bool> is_taken(nodes.size());
  std::vector<Instant> next_times(nodes.size(), Instant::max());

  // For the nodes that prove to have a report after `at`.
  std::vector<NodeWindow> later;
  for (const auto& span : nodes) later.push_back({span.node, Window::none()});
  auto earlier = later;

  search(link, collection, nodes, Order::desc, [&](std::size_t i, const Row& row) {
    if (row.location.time > at) {
      later[i].window = nodes[i].window.within({.from = after});
      earlier[i].window = nodes[i].window.within({.to = after});
    } else {
      is_taken[i] = true;
      take(i, newest_of(row));
    }
    return false;
  });
  search(link, collection, later, Order::asc, [&](std::size_t i, const Row& row) {
    next_times[i] = row.location.time;
    return false;
  });
  search(link, collection, earlier, Order::desc, [&](std::size_t i, const Row& row) {
    is_taken[i] = true;
    take(i, newest_of(row, next_times[i]));
    return false;
  });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!is_taken[i]) take(i, {.holds = {Instant::min(), next_times[i]}});
  }
}

}  // namespace riffle::store
