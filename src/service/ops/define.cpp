#include "riffle/store/catalog/define.hpp"

#include "riffle/service/call.hpp"
#include "riffle/service/definition_json.hpp"
#include "riffle/service/handlers.hpp"

namespace riffle::service {
namespace {

DefinitionRequest read_definition_request(const Arguments& arguments) {
  const auto retain = arguments.text("retain");
  return {.layout = arguments.choice("layout", layout_names),
          .precision = arguments.choice("precision", precision_names),
          .node_field = std::optional<std::string>{arguments.text("node_field")},
          .time_field = std::optional<std::string>{arguments.text("time_field")},
          .node_type = arguments.choice("node_type", node_type_names),
          .time_type = arguments.choice("time_type", time_type_names),
          .retain = retain ? std::optional{Retention::parse(*retain)} : std::nullopt,
          .confirm = arguments.flag("confirm"),
          .shard = arguments.flag("shard")};
}

}  // namespace

Task<> handlers::define(Call& call) {
  const auto definition = co_await call.on_worker(
      Priority::long_running,
      [name = call.collection, request = read_definition_request(call.arguments)](
          store::Link& link) { return store::define(link, name, request); });
  call.service.latest_cache.forget(call.collection);
  call.reply([&](json::Writer& out) { write_definition(out.key("definition"), definition); });
}

}  // namespace riffle::service
