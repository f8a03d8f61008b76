#include "riffle/api/service.hpp"

#include <utility>

#include "riffle/api/client.hpp"

namespace riffle::api {

Service::Service(const asio::any_io_executor& executor, engine::Settings settings,
                 http::ApiSettings api)
    : engine(executor, std::move(settings)),
      http_api(std::move(api)),
      input_memory(limits().input_bytes),
      output_memory(limits().output_bytes) {}

bool Service::is_short_of_memory_for_puts(Holder holder) const {
  const auto& writes = engine.write_memory;
  return (writes.used() > writes.capacity() / 4 && !writes.is_light(holder)) ||
         (!input_memory.has(0) && !input_memory.is_light(holder));
}

void Service::sweep() {
  engine.sweep();
  quotas.sweep(Clock::now());
  for (auto* budget : {&input_memory, &output_memory, &line_streams, &http_streams})
    budget->reclaim();
}

std::string Service::status() const {
  return fmt::format("{}; connections: {}; MongoDB is {}",
                     engine.is_stopping ? "Stopping" : "Serving", clients.size(),
                     engine.store.database.is_up() ? "up" : "down");
}

Tokens Service::replace_tokens(Tokens fresh) {
  auto old = std::exchange(tokens, std::move(fresh));
  for (auto* client : clients) client->renew_grant();
  return old;
}

std::string_view version() { return RIFFLE_VERSION; }

std::string_view io_backend() {
#ifdef BOOST_ASIO_HAS_IO_URING_AS_DEFAULT
  return "io_uring";
#else
  return "epoll";
#endif
}

}  // namespace riffle::api
