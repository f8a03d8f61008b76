#include "riffle/store/read/prefetch.hpp"

#include <utility>

namespace riffle::store {
namespace {

constexpr Duration wait_between_checkpoints{20};

}  // namespace

Prefetch::Prefetch(Link& link, RangeReader reader, std::size_t batch) : job_(link.job()) {
  // A job's context is for one thread, so this thread has one of its own.
  std::packaged_task fetch{[&link, deadline = job_.deadline(), reader = std::move(reader),
                            batch](std::stop_token unwanted) mutable {
    JobContext context{deadline, std::move(unwanted)};
    Link borrowed{link, context};
    reader.fetch(borrowed, batch);
    return std::move(reader);
  }};
  fetched_ = fetch.get_future();
  thread_ = std::jthread{std::move(fetch)};
}

RangeReader Prefetch::take() {
  while (fetched_.wait_for(wait_between_checkpoints) != std::future_status::ready) {
    job_.checkpoint();
  }
  return fetched_.get();
}

}  // namespace riffle::store
