#include "api/ops/present.hpp"

#include "riffle/base/duration.hpp"

namespace riffle::api {

Task<> list_few_nodes(Client& client, const Request& request, engine::FleetQuery& query) {
  const bool has_many = query.selection.prefix || query.defaults_to_all;
  if (!has_many || !query.selection.has_known_nodes()) co_return;
  const auto list = [given = query.selection](store::Link& link, const auto& collection) {
    const auto& layout = *collection->layout;
    auto selection = given.resolved(layout.shape());
    if (!layout.has_nodes()) return selection;
    selection.prefix = selection.prefix.value_or("");
    selection.nodes = selection.few_known_nodes(link.job());
    if (selection.nodes)
      std::erase_if(*selection.nodes, [&layout](auto& node) { return !layout.sort_key(node); });
    return selection;
  };
  query.selection = co_await client.run_on_collection(Priority::quick, request, list);
}

Duration read_lookback(const Arguments& arguments) {
  constexpr Duration usual = std::chrono::days{30};
  const auto text = arguments.text("lookback");
  return text ? parse_duration(*text, "lookback") : usual;
}

}  // namespace riffle::api
