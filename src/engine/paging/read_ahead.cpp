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

bool is_spoiled(const Page& page, std::optional<Instant> earliest_write) {
  return earliest_write && *earliest_write < page.unaffected_from;
}

}  // namespace

/// As many as it has taken so far, but no more than it is likely to take before they are too old.
/// Two batches wait at a time.
std::size_t ReadAhead::Walker::pages_at_once() const {
  const auto elapsed = std::max<Clock::duration>(last_asked - began, Duration{1});
  const std::size_t taken_in_time = pages * (Clock::duration{oldest_page} / 4) / elapsed;
  return std::clamp<std::size_t>(taken_in_time, 1, pages + 1);
}

bool ReadAhead::pays(const std::shared_ptr<const Walk>& walk, const Move& move) {
  const auto now = Clock::now();
  const auto found = walkers_.find(walk.get());
  if (found == walkers_.end()) {
    // A node's rows in a merge wait for those of all the others, and would be too old by then.
    const bool is_merged = walk->selection.nodes && walk->selection.nodes->size() > 1;
    if (!is_merged && move.limit >= fewest_rows && walkers_.size() < most_walkers) {
      walkers_.emplace(walk.get(), std::make_shared<Walker>(reader_for(walk), move, now));
    }
    return false;
  }
  auto& walker = *found->second;
  const auto last = std::exchange(walker.last_move, move);
  const bool is_brisk = now - std::exchange(walker.last_asked, now) < brisk_pace;
  const bool goes_on = last.travel == move.travel && last.limit == move.limit && !move.look_behind;
  if (is_brisk && goes_on && now >= walker.resting_until) return true;
  walker.reader.drop();
  return false;
}

Task<std::optional<Page>> ReadAhead::read(std::shared_ptr<const Walk> walk, Move move,
                                          runtime::Waiter& waiter, Deadline deadline) {
  if (!pays(walk, move)) co_return std::nullopt;
  const auto walker = walkers_.at(walk.get());
  if (!walker->reader.has_read_ahead()) {
    walker->began = walker->last_asked;
    walker->pages = 0;
    walker->earliest_write.reset();
  }
  ++walker->pages;
  auto [page, was_read_ahead] =
      co_await walker->reader.read(move, walker->pages_at_once() * move.limit + 1,
                                   walker->last_asked - oldest_page, waiter, deadline);
  if (!was_read_ahead) co_return std::move(page);
  if (is_spoiled(page, walker->earliest_write)) {
    walker->resting_until = Clock::now() + rest_after_spoiling;
    walker->reader.drop();
    co_return std::nullopt;
  }
  ++hits_;
  co_return std::move(page);
}

void ReadAhead::apply(const std::string& collection, std::span<const Change> changes) {
  if (walkers_.empty() || changes.empty()) return;
  const auto time = std::ranges::min(changes | std::views::transform(earliest_effect));
  for (const auto& [walk, walker] : walkers_) {
    if (walk->collection != collection) continue;
    walker->earliest_write = std::min(walker->earliest_write.value_or(time), time);
  }
}

void ReadAhead::sweep() {
  // One that a request is using stays, so that it goes on hearing of writes.
  std::erase_if(walkers_, [now = Clock::now()](const auto& entry) {
    return entry.second.use_count() == 1 && now - entry.second->last_asked > brisk_pace;
  });
}

}  // namespace riffle::engine
