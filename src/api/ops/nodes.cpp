#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/api/ops/paging.hpp"
#include "riffle/store/read/list_nodes.hpp"

namespace riffle::api {
namespace {

store::NodeQuery read_node_query(const Request& request) {
  const auto& arguments = request.arguments;
  const auto after = arguments.find("after");
  const auto prefix = arguments.text("prefix").value_or("");
  if (!prefix.empty() && !is_node(prefix))
    throw bad_field("prefix", "cannot be the start of a node");
  return {.prefix = std::string{prefix},
          .after = after ? std::optional{read_node(*after, "after")} : std::nullopt,
          .silent_since = arguments.time("silent_since", request.times, TimeUse::bound),
          .limit = read_limit(request),
          .now = request.times.now};
}

}  // namespace

Task<> handlers::nodes(Client& client, const Request& request, Responder& responder) {
  const auto page = co_await client.run_on_collection(
      Priority::long_running, request,
      [query = read_node_query(request)](auto& link, auto& collection) {
        return store::list_nodes(link, *collection, query);
      });
  responder.reply([&](json::Writer& out) {
    out.member("last", page.last).member("has_next", page.has_next);
    out.key("nodes").array([&] {
      for (const auto& entry : page.entries) {
        out.object([&] { out.member("node", entry.node).member("time", entry.latest); });
      }
    });
  });
}

}  // namespace riffle::api
