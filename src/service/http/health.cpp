#include "riffle/service/http/routes.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::service::http {
namespace {

constexpr Duration readiness_patience = std::chrono::seconds{1};

}  // namespace

Task<Response> routes::health(RouteCall /*call*/) { co_return plain_text(200, "ok"); }

// A real call, because the driver's monitor notices neither a wrong password nor a full queue.
// Only the error's code is given: this route needs no token.
Task<Response> routes::readiness(RouteCall call) {
  if (call.client.service().is_stopping) co_return plain_text(503, "stopping");
  try {
    co_await call.client.waiter().run(Priority::quick, Clock::now() + readiness_patience,
                                      [](store::Link& link) { return link.server_version(); });
    co_return plain_text(200, "ready");
  } catch (const Error& error) {
    co_return plain_text(503, "not ready: " + std::string{name_of(error.code())});
  }
}

}  // namespace riffle::service::http
