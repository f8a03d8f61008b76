#include "riffle/service/service.hpp"

#include "riffle/service/client.hpp"
#include "riffle/store/mongo/database.hpp"

namespace riffle::service {
namespace {

/// Two for watchers that are behind, and at least one more for those that are starting.
constexpr std::size_t watch_reader_threads = 4;

}  // namespace

Service::Service(const asio::any_io_executor& executor, Settings given)
    : settings(std::move(given)),
      reactor(executor),
      database(std::make_unique<store::Database>(settings.mongo, settings.limits)),
      input_memory(settings.limits.input_bytes),
      output_memory(settings.limits.output_bytes),
      cursors(settings.limits),
      workers(executor, *database, settings.workers),
      read_ahead(executor, workers, settings.limits.read_ahead_bytes),
      batcher(executor, workers, settings,
              [this](const std::string& collection, const Put& put) {
                for (const auto& [index, report] : put.items) {
                  latest_cache.touch_node(collection, report.node);
                }
                read_ahead.note_write(collection, put.earliest_effect());
              }),
      latest_cache(settings.limits.cache_bytes),
      followers(executor, *database),
      cache_streams(followers, latest_cache),
      feeds(followers, settings.limits),
      watch_readers(executor, *database, watch_reader_threads) {}

Service::~Service() = default;

void Service::sweep() {
  cursors.expire(Clock::now());
  read_ahead.sweep();
  batcher.drop_abandoned();
  latest_cache.drop_empty_shelves();
  is_stopping ? cache_streams.stop_all() : cache_streams.sweep();
  followers.reap();
}

bool Service::is_idle() const {
  return workers.load().busy == 0 && batcher.waiting_bytes() == 0 &&
         watch_readers.load().busy == 0 && followers.count() == 0;
}

bool Service::is_short_of_memory_for_puts() const {
  return batcher.waiting_bytes() > limits().write_bytes / 2 || !input_memory.has(0);
}

std::string Service::status() const {
  return fmt::format("{}; connections: {}; MongoDB is {}", is_stopping ? "Stopping" : "Serving",
                     clients.size(), database->is_up() ? "up" : "down");
}

void Service::replace_tokens(Tokens fresh) {
  tokens = std::move(fresh);
  for (auto* client : clients) client->renew_grant();
}

std::string_view version() { return RIFFLE_VERSION; }

std::string_view io_backend() {
#ifdef BOOST_ASIO_HAS_IO_URING_AS_DEFAULT
  return "io_uring";
#else
  return "epoll";
#endif
}

}  // namespace riffle::service
