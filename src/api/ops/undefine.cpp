#include "riffle/store/catalog/undefine.hpp"

#include <boost/scope/scope_exit.hpp>

#include "riffle/api/ops/definition_json.hpp"
#include "riffle/api/ops/handlers.hpp"

namespace riffle::api {

Task<> handlers::undefine(Client& client, const Request& request, Responder& responder) {
  const bool confirm = request.arguments.flag("confirm");
  // Also after an error, by which time the definition may be gone.
  const boost::scope::scope_exit publish{[&] {
    const Change change{Change::Kind::define};
    client.engine().changes.publish(request.collection, {&change, 1});
  }};
  const auto undefined = co_await client.run(
      Priority::long_running, request.deadline,
      [&catalog = client.engine().store.catalog, name = request.collection,
       confirm](store::Link& link) { return store::undefine(link, catalog, name, confirm); });
  responder.reply([&](json::Writer& out) {
    out.member("forgotten", undefined.forgotten);
    if (confirm) write_expires(out, undefined.expires);
  });
}

}  // namespace riffle::api
