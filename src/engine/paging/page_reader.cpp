#include "riffle/engine/paging/page_reader.hpp"

#include <algorithm>
#include <utility>

#include <boost/asio/post.hpp>

#include "riffle/store/read/read_page.hpp"

namespace riffle::engine {
namespace {

constexpr std::size_t pages_ahead = 2;
constexpr std::size_t usual_row_bytes = 256;

bool has_idle_workers(const runtime::JobQueue::Load& load) {
  return load.queued == 0 && load.busy < load.workers / 2;
}

}  // namespace

struct PageReader::Fetch {
  Move move;
  Budget::Permit memory;
  std::shared_ptr<Listener> listener;
  Clock::time_point began = Clock::now();
  std::optional<Instant> earliest_write;
  std::optional<runtime::Future<Page>> future;
  std::optional<Page> page;
};

PageReader::PageReader(asio::any_io_executor reactor, runtime::WorkerPool& workers,
                       store::Store& store, Budget& memory, std::shared_ptr<const Walk> walk)
    : reactor_(std::move(reactor)),
      workers_(workers),
      store_(store),
      memory_(memory),
      walk_(std::move(walk)) {}

PageReader::~PageReader() = default;

std::shared_ptr<PageReader::Listener> PageReader::listener_for(const Move& move) {
  return std::make_shared<Listener>([this, move](Position end) {
    learn(move, Move{Past{std::move(end)}, move.travel, move.limit});
  });
}

/// The work can outlast its listener, and then tells nobody.
auto PageReader::work_for(const Move& move, const std::shared_ptr<Listener>& listener) const {
  const auto tell = [reactor = reactor_, weak = std::weak_ptr{listener}](Position end) {
    asio::post(reactor, [weak, end = std::move(end)] {
      if (const auto living = weak.lock()) (*living)(end);
    });
  };
  return store_.job_on(walk_->collection, [walk = walk_, move, tell](auto& link, auto& collection) {
    return store::read_page(link, *collection, *walk, move, tell);
  });
}

Task<std::optional<PageReader::Early>> PageReader::take(Move move, runtime::Waiter& waiter,
                                                        Deadline deadline) {
  if (fetches_.empty() || fetches_.front().move != move) co_return std::nullopt;
  timeout_ = deadline - Clock::now();
  auto& first = fetches_.front();
  co_await waiter.wait_for(*first.future, deadline);
  if (!first.page) co_return std::nullopt;
  Early early{std::move(*first.page), Clock::now() - first.began, first.earliest_write};
  fetches_.pop_front();
  extend();
  co_return early;
}

Task<Page> PageReader::read(Move move, runtime::Waiter& waiter, Deadline deadline) {
  drop();
  timeout_ = deadline - Clock::now();
  if (page_bytes_ == 0) page_bytes_ = move.limit * usual_row_bytes;
  const auto listener = listener_for(move);
  auto page = co_await waiter.run(runtime::Priority::quick, deadline, work_for(move, listener));
  page_bytes_ = page.rows.capacity();
  learn(move, onward(move, page));
  co_return page;
}

void PageReader::drop() {
  fetches_.clear();
  next_.reset();
}

void PageReader::note_write(Instant time) {
  for (auto& fetch : fetches_) {
    fetch.earliest_write = std::min(fetch.earliest_write.value_or(time), time);
  }
}

/// `move` is that of a fetch, or else of the page just before them. What follows it is first a
/// guess, which the page itself may overturn.
void PageReader::learn(const Move& move, const std::optional<Move>& following) {
  const auto found = std::ranges::find(fetches_, move, &Fetch::move);
  const auto rest = found == fetches_.end() ? fetches_.begin() : std::next(found);
  if (rest != fetches_.end() && rest->move == following) return;
  fetches_.erase(rest, fetches_.end());
  next_ = following;
  extend();
}

void PageReader::extend() {
  if (!next_ || fetches_.size() == pages_ahead || !has_idle_workers(workers_.load())) return;
  Budget::Permit memory{memory_};
  if (page_bytes_ > memory_.capacity() || !memory.try_resize(page_bytes_)) return;
  const auto move = *std::exchange(next_, std::nullopt);
  auto& fetch = fetches_.emplace_back(move, std::move(memory), listener_for(move));
  runtime::JobOptions options{.deadline = fetch.began + timeout_,
                              .on_done = [this, &fetch] { finish(fetch); }};
  fetch.future.emplace(workers_.submit(std::move(options), work_for(move, fetch.listener)));
}

void PageReader::finish(Fetch& fetch) {
  if (!fetch.future->error()) {
    auto page = fetch.future->get();
    page_bytes_ = page.rows.capacity();
    if (fetch.memory.try_resize(page_bytes_)) fetch.page = std::move(page);
  }
  learn(fetch.move, fetch.page ? onward(fetch.move, *fetch.page) : std::nullopt);
}

}  // namespace riffle::engine
