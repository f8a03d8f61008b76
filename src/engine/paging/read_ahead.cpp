#include "riffle/engine/paging/read_ahead.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace riffle::engine {
namespace {

/// Every write is told to each of them.
constexpr std::size_t most_walkers = 64;
/// A smaller page is read in little more time than the request for it takes to arrive.
constexpr std::size_t fewest_rows = 100;
/// A slower client would hardly gain, and its pages would be older.
constexpr Duration brisk_pace{50};
constexpr Duration oldest_page = 2 * brisk_pace;
constexpr Duration rest_after_spoiling = std::chrono::seconds{1};

/// No page that ends before this time can be changed. Anything but an insert can take the next
/// page's only row out of a selection, and so change `has_next`.
Instant earliest_effect(const Change& change) {
  return change.kind == Change::Kind::insert ? change.time : first_time;
}

bool is_spoiled(const PageReader::Early& early) {
  // A time may be stored as the start of its second.
  return early.earliest_write &&
         *early.earliest_write - std::chrono::seconds{1} < early.page.horizon;
}

}  // namespace

ReadAhead::ReadAhead(asio::any_io_executor reactor, runtime::WorkerPool& workers,
                     store::Store& store, std::size_t bytes)
    : reactor_(std::move(reactor)), workers_(workers), store_(store), memory_(bytes) {}

std::unique_ptr<PageReader> ReadAhead::reader_for(std::shared_ptr<const Walk> walk) {
  return std::make_unique<PageReader>(reactor_, workers_, store_, memory_, std::move(walk));
}

bool ReadAhead::pays(const std::shared_ptr<const Walk>& walk, const Move& move) {
  const auto now = Clock::now();
  const auto found = walkers_.find(walk.get());
  if (found == walkers_.end()) {
    if (move.limit >= fewest_rows && walkers_.size() < most_walkers) {
      walkers_.emplace(walk.get(), std::make_shared<Walker>(reader_for(walk), move, now));
    }
    return false;
  }
  auto& walker = *found->second;
  const auto last = std::exchange(walker.last_move, move);
  const bool is_brisk = now - std::exchange(walker.last_asked, now) < brisk_pace;
  const bool goes_on = last.travel == move.travel && last.limit == move.limit && !move.look_behind;
  if (is_brisk && goes_on && now >= walker.resting_until) return true;
  walker.reader->drop();
  return false;
}

Task<std::optional<Page>> ReadAhead::read(std::shared_ptr<const Walk> walk, Move move,
                                          runtime::Waiter& waiter, Deadline deadline) {
  if (!pays(walk, move)) co_return std::nullopt;
  const auto walker = walkers_.at(walk.get());
  auto early = co_await walker->reader->take(move, waiter, deadline);
  if (early && is_spoiled(*early)) {
    walker->resting_until = Clock::now() + rest_after_spoiling;
    walker->reader->drop();
    co_return std::nullopt;
  }
  // Never the last page: that there is no more is said only after looking.
  if (early && early->age < oldest_page && onward(move, early->page)) {
    ++hits_;
    co_return std::move(early->page);
  }
  co_return co_await walker->reader->read(move, waiter, deadline);
}

void ReadAhead::apply(const std::string& collection, std::span<const Change> changes) {
  if (walkers_.empty() || changes.empty()) return;
  const auto time = std::ranges::min(changes | std::views::transform(earliest_effect));
  for (const auto& [walk, walker] : walkers_) {
    if (walk->collection == collection) walker->reader->note_write(time);
  }
}

void ReadAhead::sweep() {
  // One that a request is using stays, so that it goes on hearing of writes.
  std::erase_if(walkers_, [now = Clock::now()](const auto& entry) {
    return entry.second.use_count() == 1 && now - entry.second->last_asked > brisk_pace;
  });
}

}  // namespace riffle::engine
