#include "riffle/api/arguments/aggregate.hpp"

#include <fmt/format.h>

#include "riffle/api/ops/coverage_json.hpp"
#include "riffle/api/ops/figure_json.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/store/summary/read/answer.hpp"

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

struct Groups {
  std::string json;
  store::Coverage coverage;
};

Groups groups_of(store::Link& link, const store::Collection& collection, const Aggregate& aggregate,
                 const OwnWrites* own_writes) {
  const auto& limits = link.limits();
  std::string groups;
  json::Writer out{groups};
  std::size_t count = 0;
  const auto add = [&](auto node, const Group& group) {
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
  };
  auto coverage = store::answer_aggregate(link, collection, aggregate, own_writes, add);
  return {std::move(groups), std::move(coverage)};
}

bool would_gain_from_summaries(const store::Collection& collection, const Aggregate& aggregate) {
  return !collection.policy().summaries && collection.listing.is_ordinary() &&
         aggregate.can_use_slots_of(SummarySettings::shortest_slot);
}

}  // namespace

Task<> handlers::aggregate(Client& client, const Request& request, Responder& responder) {
  // A request may run out of time before its job has noticed.
  const auto lacks_summaries = std::make_shared<std::atomic<bool>>(false);
  const auto read = [&followers = client.engine().followers, aggregate = read_aggregate(request),
                     lacks_summaries](auto& link, auto& collection) {
    *lacks_summaries = would_gain_from_summaries(*collection, aggregate);
    return groups_of(link, *collection, aggregate,
                     followers.own_writes_if_trusted(*collection).get());
  };
  Groups groups;
  try {
    groups = co_await client.run_on_collection(Priority::long_running, request, read);
  } catch (const Error& error) {
    if (error.code() != Code::timeout || !*lacks_summaries) throw;
    throw Error{
        Code::timeout,
        fmt::format("{}; with summaries, agg would not have to read every report, and a define "
                    "with summaries:true turns them on",
                    error.what())};
  }
  client.check_reply_size(groups.json.size());
  responder.reply([&](json::Writer& out) {
    out.key("groups").array_of({groups.json});
    write_coverage(out, groups.coverage);
  });
}

}  // namespace riffle::api
