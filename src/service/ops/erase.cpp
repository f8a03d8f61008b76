#include "riffle/store/write/erase.hpp"

#include <boost/scope/scope_exit.hpp>

#include "riffle/service/handlers.hpp"
#include "riffle/service/selection_arguments.hpp"

namespace riffle::service {

Task<> handlers::erase(Call& call) {
  const store::Erasure erasure{.collection = call.collection,
                               .selection = read_selection(call),
                               .dry_run = call.arguments.flag("dry_run")};
  required(erasure.selection.from, "from");
  required(erasure.selection.to, "to");
  // Also after an error, by which time some may have been deleted.
  const boost::scope::scope_exit touch_nodes{[&] {
    call.service.read_ahead.note_write(erasure.collection);
    for (const auto& node : erasure.selection.nodes.value_or(Nodes(1))) {
      call.service.latest_cache.touch_node(erasure.collection, node);
    }
  }};
  const auto deleted = co_await call.on_worker(
      Priority::long_running, [erasure](store::Link& link) { return store::erase(link, erasure); });
  call.reply([&](json::Writer& out) { out.member("deleted", deleted); });
}

}  // namespace riffle::service
