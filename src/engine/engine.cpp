#include "riffle/engine/engine.hpp"

#include "riffle/store/mongo/side_call.hpp"

namespace riffle::engine {

constexpr std::size_t change_log_bytes = 32 * mebibyte;

Engine::Engine(const asio::any_io_executor& executor, Settings given)
    : settings(std::move(given)),
      reactor(executor),
      store(store::Uri{settings.mongo}, limits()),
      result_memory(limits().result_bytes),
      write_memory(limits().write_bytes),
      maintenance(executor, store, settings, std::bind_front(&Feed::follow_for_summaries, &feed)),
      workers(executor, settings.workers, result_memory, limits().queued_jobs),
      cursors(limits()),
      read_ahead(store, limits().read_ahead_bytes),
      fleet(executor, store, collections, feed),
      change_log(change_log_bytes),
      feed(executor, store, collections, {fleet, read_ahead, change_log, maintenance}),
      committer(executor, workers, store, collections, feed, write_memory, settings),
      watchers(executor, store, feed, change_log, result_memory) {}

void Engine::sweep() {
  cursors.expire(Clock::now());
  watchers.places.reclaim();
  read_ahead.sweep();
  store.labels.sweep();

  maintenance.sweep(is_stopping);
  fleet.sweep(is_stopping);
  feed.sweep(is_stopping);
  collections.sweep();
}

bool Engine::is_idle() const {
  return workers.load().busy == 0 && write_memory.used() == 0 &&
         watchers.readers.load().busy == 0 && feed.is_idle() && fleet.is_idle() &&
         maintenance.is_idle() && store.database.side_threads().is_idle();
}

}  // namespace riffle::engine
