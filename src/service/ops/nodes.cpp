#include "riffle/service/handlers.hpp"
#include "riffle/service/paging.hpp"
#include "riffle/service/selection_arguments.hpp"
#include "riffle/store/read/list_nodes.hpp"

namespace riffle::service {
namespace {

store::NodeQuery read_node_query(const Call& call) {
  const auto& arguments = call.arguments;
  const auto after = arguments.find("after");
  const auto prefix = arguments.text("prefix").value_or("");
  if (!prefix.empty() && !is_node(prefix))
    throw bad_field("prefix", "cannot be the start of a node");
  return {.collection = call.collection,
          .prefix = std::string{prefix},
          .after = after ? std::optional{read_node(*after, "after")} : std::nullopt,
          .silent_since = arguments.time("silent_since", call.times, TimeUse::bound),
          .limit = read_limit(call),
          .now = call.times.now};
}

}  // namespace

Task<> handlers::nodes(Call& call) {
  const auto page = co_await call.on_worker(Priority::long_running,
                                            [query = read_node_query(call)](store::Link& link) {
                                              return store::list_nodes(link, query);
                                            });
  call.reply([&](json::Writer& out) {
    out.member("last", page.last).member("has_next", page.has_next);
    out.key("nodes").array([&] {
      for (const auto& entry : page.entries) {
        out.object([&] { out.member("node", entry.node).member("time", entry.latest); });
      }
    });
  });
}

}  // namespace riffle::service
