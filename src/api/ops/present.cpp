#include "api/ops/present.hpp"

#include "riffle/base/duration.hpp"

namespace riffle::api {

Task<Selection> with_few_nodes_listed(Client& client, const Request& request) {
  const auto list = [given = request.selection](store::Link& link, const auto& collection) {
    auto selection = given.resolved(collection->layout->shape());
    selection.nodes = selection.few_labelled_nodes(link.job());
    return selection;
  };
  return client.run_on_collection(Priority::quick, request, list);
}

Duration read_lookback(const Arguments& arguments) {
  constexpr Duration usual = std::chrono::days{30};
  const auto text = arguments.text("lookback");
  return text ? parse_duration(*text, "lookback") : usual;
}

}  // namespace riffle::api
