#include "riffle/engine/engine.hpp"

namespace riffle::engine {

Engine::Engine(const asio::any_io_executor& executor, Settings given)
    : settings(std::move(given)),
      reactor(executor),
      store(store::Uri{settings.mongo}, limits()),
      result_memory(limits().result_bytes),
      write_memory(limits().write_bytes),
      followers(executor, store, settings),
      workers(executor, settings.workers, result_memory),
      streams(executor, store, changes),
      committer(executor, workers, store, changes, write_memory, settings),
      cursors(limits()),
      read_ahead(store, limits().read_ahead_bytes),
      latest_cache(limits().cache_bytes),
      cache_streams(streams, store.database, latest_cache),
      feeds(executor, store, streams, result_memory),
      searching_watches(executor) {
  changes.subscribe(std::bind_front(&LatestCache::apply, &latest_cache));
  changes.subscribe(std::bind_front(&ReadAhead::apply, &read_ahead));
  changes.subscribe(std::bind_front(&Followers::apply, &followers));
}

void Engine::sweep() {
  cursors.expire(Clock::now());
  read_ahead.sweep();
  committer.sweep();
  latest_cache.sweep();
  if (is_stopping) {
    cache_streams.stop_all();
    followers.stop_all();
  } else {
    cache_streams.sweep();
    followers.sweep();
  }
  streams.sweep();
}

bool Engine::is_idle() const {
  return workers.load().busy == 0 && write_memory.used() == 0 && feeds.is_idle() &&
         streams.is_idle() && followers.is_idle() && store.database.side_threads().is_idle();
}

}  // namespace riffle::engine
