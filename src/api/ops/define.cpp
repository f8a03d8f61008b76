#include "riffle/store/catalog/define.hpp"

#include <fmt/core.h>

#include "riffle/api/ops/definition_json.hpp"
#include "riffle/api/ops/handlers.hpp"

namespace riffle::api {
namespace {

std::optional<Retention> read_retain(const Arguments& arguments) {
  const auto text = arguments.text("retain");
  return text ? std::optional{Retention::parse(*text)} : std::nullopt;
}

std::optional<SummaryRequest> read_summaries(const Arguments& arguments) {
  const auto given = arguments.find("summaries");
  if (!given) return std::nullopt;
  if (given->kind() == json::Kind::boolean) return SummaryRequest{arguments.flag("summaries")};
  if (given->kind() != json::Kind::object) {
    throw bad_field("summaries", "must be true, false, or an object with every and retain");
  }
  const Arguments members{*given};
  try {
    members.allow_only({"every retain"});
    const auto every = members.text("every");
    return SummaryRequest{
        .every = every ? std::optional{SummarySettings::parse_every(*every)} : std::nullopt,
        .retain = read_retain(members)};
  } catch (const Error& error) {
    throw Error{error.code(), fmt::format("in summaries, {}", error.what()),
                "summaries." + error.field()};
  }
}

DefinitionRequest read_definition_request(const Arguments& arguments) {
  return {.layout = arguments.choice("layout", layout_names),
          .precision = arguments.choice("precision", precision_names),
          .node_field = std::optional<std::string>{arguments.text("node_field")},
          .time_field = std::optional<std::string>{arguments.text("time_field")},
          .node_type = arguments.choice("node_type", node_type_names),
          .time_type = arguments.choice("time_type", time_type_names),
          .policy = {read_retain(arguments), arguments.choice("retain_by", retain_by_names),
                     read_summaries(arguments)},
          .confirm = arguments.flag("confirm"),
          .shard = arguments.flag("shard")};
}

}  // namespace

Task<> handlers::define(Client& client, const Request& request, Responder& responder) {
  const auto defined =
      co_await client.run(Priority::long_running, request.deadline,
                          [&catalog = client.engine().store.catalog, name = request.collection,
                           wanted = read_definition_request(request.arguments)](store::Link& link) {
                            return store::define(link, catalog, name, wanted);
                          });
  const Change change{Change::Kind::define};
  client.engine().changes.publish(request.collection, {&change, 1});
  responder.reply([&](json::Writer& out) {
    write_definition(out.key("definition"), defined.definition);
    if (request.arguments.flag("confirm")) write_expires(out, defined.expires);
    if (defined.warning) out.member("warning", *defined.warning);
  });
}

}  // namespace riffle::api
