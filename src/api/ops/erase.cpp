#include "riffle/store/write/erase.hpp"

#include <boost/scope/scope_exit.hpp>

#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"

namespace riffle::api {

Task<> handlers::erase(Client& client, const Request& request, Responder& responder) {
  const store::Erasure erasure{.selection = read_selection(request),
                               .dry_run = request.arguments.flag("dry_run")};
  const auto from = required(erasure.selection.from, "from");
  required(erasure.selection.to, "to");

  std::vector<Change> changes;
  for (const auto& node : erasure.selection.nodes.value_or(Nodes(1))) {
    changes.push_back({Change::Kind::erase, node, from});
  }
  // Also after an error, by which time some may have been deleted.
  const boost::scope::scope_exit publish{
      [&] { client.engine().changes.publish(request.collection, changes); }};

  const auto deleted = co_await client.run_on_collection(
      Priority::long_running, request,
      [erasure](auto& link, auto& collection) { return store::erase(link, *collection, erasure); });
  responder.reply([&](json::Writer& out) { out.member("deleted", deleted); });
}

}  // namespace riffle::api
