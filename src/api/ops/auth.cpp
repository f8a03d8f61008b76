#include "riffle/api/ops/handlers.hpp"

namespace riffle::api {

Task<> handlers::auth(Client& client, const Request& request, Responder& responder) {
  client.authenticate(required(request.arguments.text("token"), "token"));
  const auto& grant = client.grant();
  client.cursor_owner = grant.digest;
  responder.reply([&](json::Writer& out) {
    out.member("role", role_names[grant.role]).key("collections");
    if (grant.collections.empty()) {
      out.value(nullptr);
    } else {
      out.array([&] {
        for (const auto& name : grant.collections) out.value(name);
      });
    }
  });
  co_return;
}

}  // namespace riffle::api
