#include "api/arguments/aggregate.hpp"

#include <fmt/format.h>

#include "api/arguments/selection.hpp"
#include "riffle/api/op.hpp"
#include "riffle/store/aggregate/aggregate.hpp"

namespace riffle::api {
namespace {

constexpr std::size_t groups_between_checkpoints = 4'096;

void add_coverage(ReadReply& reply, const store::Coverage& coverage) {
  reply.set("rows_read", coverage.rows_read);
  if (coverage.misfits > 0) reply.set("misfits", coverage.misfits);
  if (coverage.warning) reply.set("warning", coverage.warning);
}

/// Whether it has a group for each of several nodes.
bool is_by_node(const Aggregate& aggregate) {
  const auto& nodes = aggregate.selection.nodes;
  return !aggregate.combine && (aggregate.selection.prefix || (nodes && nodes->size() > 1));
}

Error too_many_groups(const Aggregate& aggregate, const Limits& limits) {
  const auto* nodes_field = aggregate.selection.prefix ? "prefix" : "nodes";
  if (!aggregate.group_by.empty()) nodes_field = "group_by";
  const auto* by_time = is_by_node(aggregate) ? "use a longer every, a shorter range or fewer nodes"
                                              : "use a longer every or a shorter range";
  return Error{Code::too_large,
               fmt::format("the aggregate would have over {} groups (max-groups); {}",
                           limits.aggregate_groups,
                           aggregate.buckets
                               ? by_time
                               : "ask for fewer nodes at a time, combine them, or give a limit"),
               aggregate.buckets ? "every" : nodes_field}
      .at_limit("aggregate_groups");
}

Error too_many_bytes(const Aggregate& aggregate, const Limits& limits) {
  return Error{
      Code::too_large,
      fmt::format(
          "the reply would pass {} bytes (max-reply-bytes); ask for fewer fields or figures{}{}",
          limits.reply_bytes, is_by_node(aggregate) ? ", or fewer nodes" : "",
          aggregate.buckets ? ", or use a longer every" : ""),
      "fields"}
      .at_limit("reply_bytes");
}

Error too_many_to_sort(const Limits& limits) {
  return Error{
      Code::too_large,
      fmt::format("sort would hold more than {} bytes (max-result-bytes) of groups; give a "
                  "lower limit",
                  limits.result_bytes),
      "limit"}
      .at_limit("result_bytes");
}

struct Groups {
  std::string text;
  store::Coverage coverage;
};

Groups groups_of(store::Link& link, const store::Collection& collection, const Aggregate& aggregate,
                 GroupChooser chooser, const SummaryTrust& trust, const Encoding& encoding,
                 const NodeObserver& observe) {
  const auto& limits = link.limits();
  auto groups = encoding.groups_header(aggregate);
  std::size_t count = 0;
  const GroupVisit add = [&](auto node, const Group& group) {
    if (++count > limits.aggregate_groups) throw too_many_groups(aggregate, limits);
    if (groups.size() > limits.reply_bytes) throw too_many_bytes(aggregate, limits);
    encoding.add_group(groups, aggregate, node, group);
    // Its capacity, since the text is held twice each time that grows.
    link.job().reserve_result(groups.capacity());
  };
  std::size_t offered = 0;
  const auto offer = [&](auto node, const Group& group) {
    // A fill can make any number of groups, of which few may be chosen.
    if (++offered % groups_between_checkpoints == 0) link.job().checkpoint();
    if (observe && group.rows > 0) observe(node);
    chooser.add(node, group, add);
    if (chooser.held() > limits.aggregate_groups) throw too_many_groups(aggregate, limits);
    if (chooser.bytes() > limits.result_bytes) throw too_many_to_sort(limits);
    if (chooser.held() > 0) link.job().reserve_result(chooser.bytes());
  };
  auto coverage = store::read_aggregate(link, collection, aggregate, trust, offer);
  chooser.finish(add);
  return {std::move(groups), std::move(coverage)};
}

bool would_gain_from_summaries(const store::Collection& collection, const Aggregate& aggregate) {
  return !collection.policy().summaries && collection.listing.is_ordinary() && !aggregate.fresh;
}

}  // namespace

Task<> handlers::aggregate(Client& client, const Request& request, Responder& responder) {
  // A request may run out of time before its job has noticed.
  const auto lacks_summaries = std::make_shared<std::atomic<bool>>(false);
  auto asked = read_aggregate(request);
  responder.encoding().add_figures(asked.functions);
  GroupChooser chooser{asked, read_group_choice(request)};
  const auto read = [&maintenance = client.engine().maintenance, aggregate = std::move(asked),
                     chooser = std::move(chooser), &encoding = responder.encoding(),
                     observe = responder.node_observer(),
                     lacks_summaries](auto& link, auto& collection) {
    *lacks_summaries = would_gain_from_summaries(*collection, aggregate);
    return groups_of(link, *collection, aggregate, chooser, maintenance.trust_in(*collection),
                     encoding, observe);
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
  ReadReply reply;
  add_coverage(reply.set_list("groups", std::move(groups.text)), groups.coverage);
  responder.reply_to_read(std::move(reply));
}

Task<> handlers::count(Client& client, const Request& request, Responder& responder) {
  const auto count = [&maintenance = client.engine().maintenance, selection = request.selection,
                      fresh = request.arguments.flag("fresh")](auto& link, auto& collection) {
    const auto trust = fresh ? SummaryTrust::final_only() : maintenance.trust_in(*collection);
    return store::count_reports(link, *collection, selection, trust);
  };
  const auto counted = co_await client.run_on_collection(Priority::long_running, request, count);
  if (const auto observe = responder.node_observer(); observe && counted.count > 0) {
    observe(std::nullopt);
  }
  ReadReply reply;
  add_coverage(reply.set("count", static_cast<std::uint64_t>(counted.count)), counted.coverage);
  responder.reply_to_read(std::move(reply));
}

}  // namespace riffle::api
