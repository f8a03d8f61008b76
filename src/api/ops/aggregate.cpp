#include "riffle/api/arguments/aggregate.hpp"

#include <fmt/format.h>

#include "riffle/api/ops/figure_json.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/store/read/read_aggregate.hpp"

namespace riffle::api {
namespace {

void write_summary(json::Writer& out, const Aggregate& aggregate, const FieldSummary& field) {
  out.object([&] {
    out.member("count", field.count).member("ignored", field.ignored);
    for (std::size_t i = 0; i < field.figures.size(); ++i) {
      std::visit(FigureWriter{out.key(aggregate.functions[i].name)}, field.figures[i]);
    }
  });
}

void write_group(json::Writer& out, const Aggregate& aggregate,
                 std::optional<std::string_view> node, const Group& group) {
  out.object([&] {
    out.member("node", node).member("time", group.time).member("rows", group.rows);
    out.key("values").object([&] {
      for (std::size_t i = 0; i < group.fields.size(); ++i) {
        write_summary(out.key(aggregate.fields[i]), aggregate, group.fields[i]);
      }
    });
  });
}

std::string groups_of(store::Link& link, const store::Collection& collection,
                      const Aggregate& aggregate) {
  const auto& limits = link.limits();
  std::string groups;
  json::Writer out{groups};
  std::size_t count = 0;
  store::read_aggregate(link, collection, aggregate, [&](auto node, const Group& group) {
    if (++count > limits.aggregate_groups || groups.size() > limits.reply_bytes) {
      throw Error{Code::too_large,
                  fmt::format("the aggregate would pass {} groups or {} bytes; use a longer every "
                              "or a shorter range",
                              limits.aggregate_groups, limits.reply_bytes),
                  "every"}
          .at_limit("aggregate_groups");
    }
    write_group(out, aggregate, node, group);
    // Its capacity, since the text is held twice each time that grows.
    link.job().reserve_result(groups.capacity());
  });
  return groups;
}

}  // namespace

Task<> handlers::aggregate(Client& client, const Request& request, Responder& responder) {
  const auto groups = co_await client.run_on_collection(
      Priority::long_running, request,
      [aggregate = read_aggregate(request)](auto& link, auto& collection) {
        return groups_of(link, *collection, aggregate);
      });
  client.check_reply_size(groups.size());
  responder.reply([&](json::Writer& out) { out.key("groups").array_of({groups}); });
}

}  // namespace riffle::api
