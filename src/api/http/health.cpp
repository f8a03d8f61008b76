#include "riffle/api/http/routes.hpp"
#include "riffle/store/definitions.hpp"

namespace riffle::api::http {
namespace {

constexpr Duration readiness_timeout = std::chrono::seconds{1};

}  // namespace

Task<> handlers::health(Client& /*client*/, const Request& /*request*/, Responder& responder) {
  responder.send("ok\n");
  co_return;
}

// A real read, because the driver's monitor notices no wrong password, missing role or full queue.
// Only the error's code is given, since this route needs no token. Not being ready is an answer, so
// it is not thrown, which would count it as a failed request.
Task<> handlers::readiness(Client& client, const Request& /*request*/, Responder& responder) {
  if (client.engine().is_stopping) {
    responder.fail({Code::unavailable, "stopping"});
    co_return;
  }
  try {
    co_await client.run(Priority::quick, Clock::now() + readiness_timeout, [](store::Link& link) {
      store::check_can_read(link);
      return std::monostate{};
    });
    responder.send("ready\n");
  } catch (const Error& error) {
    responder.fail({Code::unavailable, "not ready: " + std::string{name_of(error.code())}});
  }
}

}  // namespace riffle::api::http
