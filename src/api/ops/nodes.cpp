#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/api/ops/paging.hpp"
#include "riffle/store/summary/read/answer.hpp"

namespace riffle::api {
namespace {

store::NodeQuery read_node_query(const Request& request) {
  const auto& arguments = request.arguments;
  return {.range = read_node_range(request, checked_prefix(arguments.text("prefix").value_or(""))),
          .silent_since = arguments.time("silent_since", request.times, TimeUse::bound),
          .now = request.times.now};
}

}  // namespace

Task<> handlers::nodes(Client& client, const Request& request, Responder& responder) {
  const auto page = co_await client.run_on_collection(
      Priority::long_running, request,
      [query = read_node_query(request)](auto& link, auto& collection) {
        return store::answer_nodes(link, *collection, query);
      });
  responder.reply([&](json::Writer& out) {
    write_node_page_end(out, page.end);
    if (page.warning) out.member("warning", *page.warning);
    out.key("nodes").array([&] {
      for (const auto& entry : page.entries) {
        out.object([&] { out.member("node", entry.node).member("time", entry.latest); });
      }
    });
  });
}

}  // namespace riffle::api
