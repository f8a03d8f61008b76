#include "store/read/search.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t most_rows = 10'000;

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
  for (BatchSize size{pace.first_rows, DocumentSizes::reply_bytes};
       !open.empty() && pace.most_documents > 0;
       size.rows = std::min(size.rows * pace.growth, most_rows)) {
    auto round = std::exchange(open, {});
    if (round.size() > pace.most_documents)
      round.erase(round.begin() + static_cast<std::ptrdiff_t>(pace.most_documents), round.end());
    size.rows = std::min(size.rows, pace.most_documents / round.size());
    fetch_many(
        context, round.size(), [&](std::size_t i) { return round[i].cursor.next_read(size); },
        [&](std::size_t i, const Batch& batch) {
          round[i].cursor.pass(batch);
          pace.most_documents -= std::min(batch.size(), pace.most_documents);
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

}  // namespace riffle::store
