#include "riffle/service/call.hpp"
#include "riffle/service/handlers.hpp"

namespace riffle::service {

Task<> handlers::auth(Call& call) {
  call.session.authenticate(required(call.arguments.text("token"), "token"));
  const auto& grant = call.session.grant();
  call.session.owner = grant.digest;
  call.reply([&](json::Writer& out) {
    out.member("role", role_names[grant.role]).key("collections");
    grant.collections.empty() ? out.value(nullptr) : out.array([&] {
      for (const auto& name : grant.collections) out.value(name);
    });
  });
  co_return;
}

}  // namespace riffle::service
