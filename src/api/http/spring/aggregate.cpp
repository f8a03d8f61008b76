#include "riffle/api/http/spring/body.hpp"
#include "riffle/api/http/spring/read.hpp"
#include "riffle/api/ops/figure_json.hpp"
#include "riffle/store/summary/read/answer.hpp"

namespace riffle::api::http {
namespace {

constexpr std::array<std::string_view, 3> way_names{"min", "max", "avg"};

Functions read_ways(const SpringBody& body) {
  constexpr std::string_view field = "aggregateWayList";
  const auto names = body.required_list(field);
  for (const auto& name : names) {
    const auto function = find_function(name);
    if (!function || std::ranges::count(way_names, function->name) == 0) {
      throw Arguments::not_one_of(way_names, name, field);
    }
  }
  return functions_named(names, field);
}

Aggregate read_spring_aggregate(const SpringBody& body) {
  Selection selection{.nodes = Nodes{body.node()},
                      .to = body.time("endTime").value_or(body.now()) + Duration{1}};
  if (const auto start = body.time("startTime")) selection.from = *start + Duration{1};
  return {.selection = std::move(selection),
          .fields = body.required_list("keyList"),
          .functions = read_ways(body)};
}

void write_ways(json::Writer& out, const Aggregate& aggregate, const Group& group) {
  for (std::size_t field = 0; field < aggregate.fields.size(); ++field) {
    for (std::size_t way = 0; way < aggregate.functions.size(); ++way) {
      out.key(fmt::format("{}_{}", aggregate.functions[way].name, aggregate.fields[field]));
      std::visit(FigureWriter{out}, group.fields[field].figures[way]);
    }
  }
}

std::string spring_figures_json(const Aggregate& aggregate, const Group& group) {
  std::string text;
  json::Writer out{text};
  out.object([&] {
    if (group.rows > 0) write_ways(out, aggregate, group);
    out.member("nodeId", aggregate.selection.nodes->front());
  });
  return text;
}

}  // namespace

Task<> handlers::spring_aggregate(Client& client, const Request& request, Responder& responder) {
  const SpringBody body{request};
  const auto aggregate = read_spring_aggregate(body);
  const auto read = [&followers = client.engine().followers, aggregate](auto& link,
                                                                        auto& collection) {
    Group whole;
    store::answer_aggregate(link, collection, aggregate,
                            followers.own_writes_if_trusted(collection).get(),
                            [&whole](auto /*node*/, const Group& group) { whole = group; });
    return spring_figures_json(aggregate, whole);
  };
  return answer_with(client, request, responder,
                     {.collection = body.collection(),
                      .priority = Priority::long_running,
                      .read = read,
                      .if_unknown = spring_figures_json(aggregate, {})});
}

}  // namespace riffle::api::http
