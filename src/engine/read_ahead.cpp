#include "riffle/engine/read_ahead.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace riffle::engine {
namespace {

// A batch costs MongoDB as much for each node as a hundred rows do, so nodes need room for dozens.
constexpr std::size_t usual_batch_bytes = mebibyte;
constexpr std::size_t batch_bytes_of_a_node = 8 * kibibyte;
constexpr std::size_t least_batch_bytes = 256 * kibibyte;

/// Each write costs a visit to every walker.
constexpr std::size_t most_walkers = 64;
/// A smaller page is read in little more time than the request for it takes to arrive.
constexpr std::size_t fewest_rows = 100;
/// A slower client would hardly gain, and its pages would be older.
constexpr Duration quick_succession{50};
constexpr Duration oldest_page = 2 * quick_succession;
constexpr Duration pause_after_write = std::chrono::seconds{1};

/// No page that ends before this time can be changed. Anything but an insert can take the next
/// page's only row out of a selection, and so change `has_next`.
Instant earliest_effect(const store::Change& change) {
  return change.kind == store::Change::Kind::insert ? change.time : first_time;
}

bool is_outdated(const Page& page, std::optional<Instant> earliest_write) {
  return earliest_write && *earliest_write < page.unaffected_from;
}

}  // namespace

Task<PageReader::Result> PageReader::read(Move move, std::size_t rows_at_once,
                                          std::optional<Clock::time_point> not_before,
                                          runtime::Waiter& waiter, Deadline deadline) {
  std::optional<store::ReadAheadPlan> plan;
  if (stream_ || reserve_memory()) plan = {{rows_at_once, batch_bytes_, true}, not_before};
  // The job owns the stream, so a job that fails or is preempted leaves none that is half used.
  auto work = [walk = walk_, format = format_, move = std::move(move), plan,
               stream = std::make_shared<decltype(stream_)>(std::move(stream_))](
                  store::Link& link, const store::CollectionPtr& collection) {
    const auto sink = format(walk->fields);
    if (!plan) return store::StreamedPage{store::read_page(link, *collection, *walk, move, *sink)};
    return store::read_streamed_page(link, collection, walk, move, std::move(*stream), *plan,
                                     *sink);
  };
  auto read = co_await waiter.run(runtime::Priority::quick, deadline,
                                  store_.job_on(walk_->collection, std::move(work)));
  stream_ = std::move(read.rest);
  // Large documents can make it hold more than was planned.
  const auto held = stream_ ? std::max(stream_->rows.source().bytes(), 2 * batch_bytes_) : 0;
  if (held > memory_.budget().capacity() || !memory_.try_resize(held)) drop();
  co_return Result{std::move(read.page), read.was_read_ahead};
}

void PageReader::go_by(const ScopeAndLabels& given) {
  if (given == walk_->selection.scope_and_labels()) return;
  walk_ = going_by(*walk_, given);
  drop();
}

void PageReader::drop() {
  stream_.reset();
  memory_.resize(0);
}

/// Takes room for two batches, but no more than half of the budget. They are smaller if need be.
bool PageReader::reserve_memory() {
  const auto nodes = walk_->selection.nodes ? walk_->selection.nodes->size() : 1;
  batch_bytes_ = std::min(std::max(usual_batch_bytes, nodes * batch_bytes_of_a_node),
                          memory_.budget().capacity() / 4);
  for (; batch_bytes_ >= least_batch_bytes; batch_bytes_ /= 2) {
    if (memory_.try_resize(2 * batch_bytes_)) return true;
  }
  return false;
}

ReadAhead::ReadAhead(store::Store& store, std::size_t bytes)
    : store_(store), memory_(bytes), places_(most_walkers) {}

/// How many pages to fetch in a batch: as many as the client has taken so far, but no more than it
/// is likely to take before they are too old, given that two batches wait at a time.
std::size_t ReadAhead::Walker::pages_at_once() const {
  const auto elapsed = std::max<Clock::duration>(last_asked - began, Duration{1});
  const std::size_t taken_in_time = pages * (Clock::duration{oldest_page} / 4) / elapsed;
  return std::clamp<std::size_t>(taken_in_time, 1, pages + 1);
}

bool ReadAhead::should_read_ahead(const std::shared_ptr<const Walk>& walk, const Move& move,
                                  Holder holder) {
  const auto now = Clock::now();
  const auto found = walkers_.find(walk.get());
  if (found == walkers_.end()) {
    // A node's rows in a merge wait for those of all the others, and would be too old by then.
    const bool is_merged = walk->selection.nodes && walk->selection.nodes->size() > 1;
    if (!is_merged && move.limit >= fewest_rows && places_.has_place_for(holder)) {
      auto walker = std::make_shared<Walker>(reader_for(walk, store::make_json_sink, holder),
                                             Budget::Permit{places_, holder}, move, now);
      walker->place.resize(1);
      walkers_.emplace(walk.get(), std::move(walker));
    }
    return false;
  }
  auto& walker = *found->second;
  const auto last = std::exchange(walker.last_move, move);
  const bool is_quick = now - std::exchange(walker.last_asked, now) < quick_succession;
  const bool goes_on = last.travel == move.travel && last.limit == move.limit && !move.look_behind;
  if (is_quick && goes_on && now >= walker.paused_until) return true;
  walker.reader.drop();
  return false;
}

Task<std::optional<Page>> ReadAhead::read(std::shared_ptr<const Walk> walk, Move move,
                                          runtime::Waiter& waiter, Deadline deadline) {
  if (!should_read_ahead(walk, move, waiter.holder())) co_return std::nullopt;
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
  if (is_outdated(page, walker->earliest_write)) {
    walker->paused_until = Clock::now() + pause_after_write;
    walker->reader.drop();
    co_return std::nullopt;
  }
  ++hits_;
  co_return std::move(page);
}

void ReadAhead::apply(const std::string& collection, std::span<const store::Change> changes) {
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
    return entry.second.use_count() == 1 && now - entry.second->last_asked > quick_succession;
  });
}

}  // namespace riffle::engine
