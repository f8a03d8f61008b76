#include "riffle/api/service.hpp"

#include "riffle/api/client.hpp"

namespace riffle::api {

Service::Service(const asio::any_io_executor& executor, engine::Settings settings,
                 http::ApiSettings api)
    : engine(executor, std::move(settings)),
      http_api(std::move(api)),
      input_memory(limits().input_bytes),
      output_memory(limits().output_bytes) {}

bool Service::is_short_of_memory_for_puts() const {
  return engine.write_memory.used() > limits().write_bytes / 4 || !input_memory.has(0);
}

std::string Service::status() const {
  return fmt::format("{}; connections: {}; MongoDB is {}",
                     engine.is_stopping ? "Stopping" : "Serving", clients.size(),
                     engine.store.database.is_up() ? "up" : "down");
}

void Service::replace_tokens(Tokens fresh) {
  tokens = std::move(fresh);
  for (auto* client : clients) client->grant = tokens.grant_for_digest(client->grant->digest);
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
