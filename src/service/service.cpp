#include "riffle/service/service.hpp"

#include "riffle/store/database.hpp"

namespace riffle::service {

Service::Service(const asio::any_io_executor& executor, Settings given)
    : settings(std::move(given)),
      reactor(executor),
      database(std::make_unique<store::Database>(settings.mongo, settings.limits)),
      input_memory(settings.limits.input_bytes),
      output_memory(settings.limits.output_bytes),
      cursors(settings.limits),
      workers(executor, *database, settings.workers),
      batcher(executor, workers, settings, [](const std::string&, const Put&) {}) {}

Service::~Service() = default;

void Service::sweep() {
  cursors.expire(Clock::now());
  batcher.drop_abandoned();
}

bool Service::is_idle() const { return workers.load().busy == 0 && batcher.waiting_bytes() == 0; }

std::string_view version() { return RIFFLE_VERSION; }

std::string_view io_backend() {
#ifdef BOOST_ASIO_HAS_IO_URING_AS_DEFAULT
  return "io_uring";
#else
  return "epoll";
#endif
}

}  // namespace riffle::service
