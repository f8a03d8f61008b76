#include "riffle/store/catalog/define.hpp"

#include "riffle/api/ops/definition_json.hpp"
#include "riffle/api/ops/handlers.hpp"

namespace riffle::api {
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

Task<> handlers::define(Client& client, const Request& request, Responder& responder) {
  const auto definition =
      co_await client.run(Priority::long_running, request.deadline,
                          [&catalog = client.engine().store.catalog, name = request.collection,
                           wanted = read_definition_request(request.arguments)](store::Link& link) {
                            return store::define(link, catalog, name, wanted);
                          });
  const Change change{Change::Kind::define};
  client.engine().changes.publish(request.collection, {&change, 1});
  responder.reply([&](json::Writer& out) { write_definition(out.key("definition"), definition); });
}

}  // namespace riffle::api
