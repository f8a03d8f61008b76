#include "riffle/model/page.hpp"
#include "riffle/service/handlers.hpp"
#include "riffle/service/selection_arguments.hpp"
#include "riffle/store/lookup.hpp"
#include "riffle/store/row_json.hpp"

namespace riffle::service {

Task<> handlers::latest(Call& call) {
  const auto at = call.arguments.time("at", call.times, TimeUse::bound).value_or(call.times.now);
  const Walk walk{
      .collection = call.collection,
      .selection = {.nodes = read_nodes(call), .to = at + Duration{1}, .where = read_filter(call)},
      .fields = read_fields(call)};
  call.arguments.flag("fresh");
  const auto rows = co_await call.on_worker(Priority::quick, [walk](store::Link& link) {
    return link.database().catalog().with(
        link, walk.collection, store::Use::read, [&](const auto& found) {
          found->layout->check_node_given(walk.selection.nodes.has_value());
          std::string text;
          json::Writer out{text};
          auto one = walk.selection;
          for (const auto& node : walk.selection.nodes.value_or(Nodes{""})) {
            if (one.nodes) one.nodes = Nodes{node};
            const auto kept = store::find_first(link, *found, one, Order::desc);
            kept ? store::write_row(out, *found->layout, kept->row(), walk.fields)
                 : out.value(nullptr);
          }
          return text;
        });
  });
  call.reply([&](json::Writer& out) {
    call.arguments.find("nodes") ? out.key("rows").array_of({rows})
                                 : out.key("row").value(json::Raw{rows});
  });
}

}  // namespace riffle::service
