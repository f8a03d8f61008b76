#include "api/ops/paging.hpp"
#include "riffle/api/op.hpp"
#include "riffle/store/summary/summary_nodes.hpp"

namespace riffle::api {
namespace {

store::NodeQuery read_node_query(const Request& request) {
  const auto& arguments = request.arguments;
  return {.selection = request.selection,
          .page = read_node_page(request),
          .silent_since = arguments.time("silent_since", request.times, TimeUse::bound),
          .now = request.times.now};
}

}  // namespace

Task<> handlers::nodes(Client& client, const Request& request, Responder& responder) {
  const auto read = [query = read_node_query(request), &encoding = responder.encoding()](
                        auto& link, auto& collection) {
    const auto page = store::answer_nodes(link, *collection, query);
    ReadReply reply;
    add_node_page_end(reply, page.end);
    if (page.warning) reply.set("warning", page.warning);
    reply.set_list("nodes", encoding.nodes(page.entries));
    return reply;
  };
  responder.reply_to_read(co_await client.run_on_collection(Priority::long_running, request, read));
}

}  // namespace riffle::api
