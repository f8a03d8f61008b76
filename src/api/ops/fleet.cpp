// The ops that tell what a fleet consists of: its nodes, their figures, and their fields.

#include "api/arguments/aggregate.hpp"
#include "api/arguments/selection.hpp"
#include "api/ops/paging.hpp"
#include "api/ops/present.hpp"
#include "riffle/api/op.hpp"
#include "riffle/engine/fleet/survey.hpp"
#include "riffle/store/list_fields.hpp"

namespace riffle::api {
namespace {

using Reach = engine::FleetUse::Reach;

constexpr Names<SilentBy, 2> silent_by_names{{"time", "received"}};

NodeTests read_node_tests(const Request& request) {
  const auto& arguments = request.arguments;
  if (arguments.find("silent_by") && !arguments.find("silent_since"))
    throw bad_field("silent_by", "needs silent_since");
  NodeTests tests{
      .silent_since = arguments.time("silent_since", request.times, TimeUse::bound),
      .silent_by = arguments.choice("silent_by", silent_by_names).value_or(SilentBy::time)};
  if (const auto part = arguments.text("contains")) tests.contains.emplace(*part);
  return tests;
}

Aggregate read_fleet_figures(const Request& request) {
  Aggregate aggregate{.fields = read_fields(request).value_or(std::vector<std::string>{}),
                      .functions = read_functions(request, FiguresOf::states),
                      .combine = true,
                      .group_by = read_group_by(request)};
  if (aggregate.fields.empty() && request.arguments.find("fns"))
    throw bad_field("fns", "needs fields");
  return aggregate;
}

}  // namespace

Task<> handlers::nodes(Client& client, const Request& request, Responder& responder) {
  engine::FleetQuery query{
      .selection = request.selection, .tests = read_node_tests(request), .takes_nodes_ahead = true};
  co_await list_few_nodes(client, request, query);
  const auto read = [query, wanted = read_node_page(request),
                     &encoding = responder.encoding()](const engine::StateSource& source) {
    const auto page = engine::list_nodes(source, query, wanted);
    ReadReply reply;
    add_node_page_end(reply, page.end);
    reply.set("total", page.total);
    if (page.warning) reply.set("warning", page.warning);
    reply.set_list("nodes", encoding.nodes(page.entries));
    return reply;
  };
  const auto reach = query.tests.empty() && !query.selection.is_narrowed()
                         ? Reach::one_page
                         : Reach::until_page_is_full;
  responder.reply_to_read(co_await run_on_states(client, request, query, reach, read));
}

Task<> handlers::fleet(Client& client, const Request& request, Responder& responder) {
  const auto aggregate = read_fleet_figures(request);
  engine::FleetQuery query{.selection = request.selection,
                           .tests = read_node_tests(request),
                           .having = read_filter(request, "having"),
                           .lookback = read_lookback(request.arguments),
                           .paths = aggregate.fields,
                           .takes_nodes_ahead = true};
  co_await list_few_nodes(client, request, query);
  const auto read = [query, aggregate,
                     &encoding = responder.encoding()](const engine::StateSource& source) {
    auto groups = encoding.fleet_header(aggregate);
    engine::fleet_figures(source, query, aggregate, [&](auto /*node*/, const Group& group) {
      encoding.add_fleet_group(groups, aggregate, group);
      source.limits.check_reply_size(groups.size());
      source.job.reserve_result(groups.capacity());
    });
    ReadReply reply;
    reply.set_list("groups", std::move(groups));
    return reply;
  };
  responder.reply_to_read(co_await run_on_states(client, request, query, Reach::all, read));
}

Task<> handlers::fields(Client& client, const Request& request, Responder& responder) {
  const auto read = [selection = request.selection](auto& link, auto& collection) {
    const auto list = store::list_fields(link, *collection, selection);
    std::string text;
    json::Writer out{text};
    for (const auto& [path, types] : list.types) {
      out.object([&] {
        out.member("path", path).key("types").array([&] {
          for (const auto type : types) out.value(type);
        });
      });
    }
    ReadReply reply;
    reply.set("complete", list.is_complete).set_list("fields", std::move(text));
    return reply;
  };
  responder.reply_to_read(co_await client.run_on_collection(Priority::long_running, request, read));
}

}  // namespace riffle::api
