#include "riffle/engine/paging/page_reader.hpp"

#include <algorithm>

#include "riffle/store/read/read_page.hpp"

namespace riffle::engine {
namespace {

// A batch costs MongoDB as much for each node as a hundred rows do, so nodes need room for dozens.
constexpr std::size_t usual_batch_bytes = mebibyte;
constexpr std::size_t batch_bytes_of_a_node = 8 * kibibyte;
constexpr std::size_t least_batch_bytes = 256 * kibibyte;

}  // namespace

Task<PageReader::Result> PageReader::read(Move move, std::size_t rows_at_once,
                                          std::optional<Clock::time_point> not_before,
                                          runtime::Waiter& waiter, Deadline deadline) {
  std::optional<store::ReadAheadPlan> plan;
  if (stream_ || reserve_memory()) plan = {{rows_at_once, batch_bytes_, true}, not_before};
  // The job owns the stream, so a job that fails or is preempted leaves none that is half used.
  auto work = [walk = walk_, move = std::move(move), plan,
               stream = std::make_shared<decltype(stream_)>(std::move(stream_))](
                  store::Link& link, const store::CollectionPtr& collection) {
    if (!plan) return store::StreamedPage{store::read_page(link, *collection, *walk, move)};
    return store::read_streamed_page(link, collection, walk, move, std::move(*stream), *plan);
  };
  auto read = co_await waiter.run(runtime::Priority::quick, deadline,
                                  store_.job_on(walk_->collection, std::move(work)));
  stream_ = std::move(read.rest);
  // Large documents can make it hold more than was planned.
  const auto held = stream_ ? std::max(stream_->rows.source().bytes(), 2 * batch_bytes_) : 0;
  if (held > budget_.capacity() || !memory_.try_resize(held)) drop();
  co_return Result{std::move(read.page), read.was_read_ahead};
}

void PageReader::drop() {
  stream_.reset();
  memory_.resize(0);
}

/// Takes room for two batches, but no more than half of the budget. They are smaller if need be.
bool PageReader::reserve_memory() {
  const auto nodes = walk_->selection.nodes ? walk_->selection.nodes->size() : 1;
  batch_bytes_ =
      std::min(std::max(usual_batch_bytes, nodes * batch_bytes_of_a_node), budget_.capacity() / 4);
  for (; batch_bytes_ >= least_batch_bytes; batch_bytes_ /= 2) {
    if (memory_.try_resize(2 * batch_bytes_)) return true;
  }
  return false;
}

}  // namespace riffle::engine
