#include "riffle/store/aggregate/aggregate.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/model/aggregate/fold.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/summary_nodes.hpp"
#include "store/aggregate/neighbours.hpp"
#include "store/read/count.hpp"

namespace riffle::store {
namespace {

/// Nodes that wait for their neighbours may hold one of so many parts of `max-result-bytes`.
constexpr std::size_t parts_of_result_bytes = 16;

/// Nothing if no slot could serve it.
std::optional<SlotUse> slots_for(const RetentionPolicy& policy, const Aggregate& aggregate,
                                 const SummaryTrust& trust) {
  if (!policy.summaries) return std::nullopt;
  const auto final_times = policy.final_times();
  if (trust.is_current() && aggregate.can_use_slots_of(policy.summaries->every))
    return SlotUse{trust, final_times};
  // Even a figure that is worked out from rows can have its neighbour in a final slot.
  const bool gains_from_final = final_times.overlaps(aggregate.reach()) &&
                                (aggregate.follows_from_stats() || aggregate.needs_neighbours());
  if (!gains_from_final) return std::nullopt;
  return SlotUse{SummaryTrust::final_only(), final_times};
}

/// What the memory is held for, and what to change.
std::string_view cause_of(MemoryUse use, const Aggregate& aggregate) {
  switch (use) {
    case MemoryUse::buckets:
      return aggregate.needs_line() ? "its buckets, which a figure of the line keeps all at once; "
                                      "use a longer every, a shorter range or fewer fields"
                                    : "its buckets, which combine keeps all at once; use a longer "
                                      "every, a shorter range or fewer fields";
    case MemoryUse::percentiles:
      return aggregate.buckets && !aggregate.needs_line() && !aggregate.combine
                 ? "the samples that percentiles keep of one group; use a shorter every or fewer "
                   "fields"
                 : "the samples that percentiles keep; use a shorter range or fewer fields";
    case MemoryUse::distinct_values:
      return "the distinct values that counts and durations keep; use a shorter range or fewer "
             "fields";
    case MemoryUse::texts:
      return "the texts that it keeps; leave out the fields that hold long text";
    case MemoryUse::filling:
      return "the groups that wait for the end of a linear fill; leave out the fields that are "
             "rarely sent, or use a longer every";
    case MemoryUse::counters: break;
  }
  return "the samples of a counter that are still to be sorted or decided; use a shorter range or "
         "fewer fields";
}

void check_memory(const SourceContext& context, const MemoryAccount& memory) {
  if (const auto most = context.link.limits().result_bytes; memory.bytes() > most) {
    throw Error{Code::too_large,
                fmt::format("the aggregate would hold more than {} bytes (max-result-bytes) in {}",
                            most, cause_of(memory.largest_use(), context.aggregate))}
        .at_limit("result_bytes");
  }
  context.link.job().reserve_result(memory.bytes());
}

/// One for each node, or none if no fill needs them.
std::vector<FillStart> find_fill_starts(SourceContext& context, MemoryAccount& memory,
                                        std::span<const NodeWindow> nodes) {
  std::vector<FillStart> starts;
  if (!context.aggregate.fills_from_previous()) return starts;
  starts.reserve(nodes.size());
  std::vector<NeighbourSink*> sinks;
  for (const auto& range : nodes)
    sinks.push_back(&starts.emplace_back(context.aggregate, range.node, memory));
  find_neighbours(context, memory, NeighbourUse::fill, Side::before, sinks);
  return starts;
}

NodeStream nodes_of(const SourceContext& context) {
  auto selection = context.aggregate.selection;
  // Combined rows of one instant are to come in page order.
  if (context.aggregate.combine) selection.sort_nodes();
  if (!context.slots) return {context.link, context.collection, selection};
  return nodes_with_summaries(context.link, context.collection, context.slots->trust, selection);
}

/// Combined groups are given out as the rows come, so every node's start must be known before that.
void start_combined_fill(SourceContext& context, MemoryAccount& memory, Fold& fold) {
  auto nodes = nodes_of(context);
  while (const auto* batch = nodes.next_group(Fold::most_nodes_together(context.aggregate))) {
    for (const auto& start : find_fill_starts(context, memory, batch->spans)) {
      fold.begin_node(start.node());
      fold.start_fill_from(start);
      fold.end_node();
    }
  }
}

/// Where rows serve every span and no line is drawn, the nodes need not be known beforehand. A
/// prefix is read straight through, which saves a seek for each node. Combined nodes of a list are
/// merged by time, so that only one bucket is open.
void fold_one_stream(SourceContext& context, MemoryAccount& memory, const Fold::Calls& calls) {
  const auto& selection = context.aggregate.selection;
  const bool is_by_time = !selection.prefix;
  Fold fold{context.aggregate, is_by_time ? TimeOrder::ascending : TimeOrder::any, memory, calls};
  if (context.aggregate.fills_from_previous()) start_combined_fill(context, memory, fold);
  RowStream stream{context.link, context.collection, selection, Order::asc, RowStream::everything};
  auto blocks = blocks_for(context, fold);
  for (const auto* row = stream.next_row(); row != nullptr;) {
    const auto node = row->location.node;
    fold.begin_node(node);
    for (; row != nullptr && (is_by_time || row->location.node == node); row = stream.next_row()) {
      blocks.add(*row);
    }
    blocks.flush();
    fold.end_node();
  }
  fold.finish();
  context.coverage.misfits += stream.take_misfits();
}

void fold_by_plan(SourceContext& context, PlanReader& reader, MemoryAccount& memory,
                  const Fold::Calls& calls) {
  const auto& aggregate = context.aggregate;
  const auto& listed = aggregate.selection.nodes;
  const bool is_one_node = listed ? listed->size() == 1 : !context.collection.layout->has_nodes();
  Fold fold{aggregate, is_one_node ? TimeOrder::ascending : TimeOrder::any, memory, calls};
  auto nodes = nodes_of(context);
  while (const auto* batch = nodes.next_group(Fold::most_nodes_together(aggregate))) {
    const auto& ranges = batch->spans;
    const auto starts = find_fill_starts(context, memory, ranges);
    const auto begin = [&](std::size_t i) {
      fold.begin_node(ranges[i].node);
      if (!starts.empty()) fold.start_fill_from(starts[i]);
    };
    reader.read(ranges, fold, begin, [&fold](std::size_t /*range*/) { fold.end_node(); });
  }
  fold.finish();
}

Coverage fold_selection(SourceContext context, const GroupVisit& visit) {
  const auto& aggregate = context.aggregate;
  MemoryAccount memory{std::bind_front(check_memory, std::cref(context))};
  const Fold::Calls calls{
      .visit = visit,
      .find_neighbours =
          std::bind_front(find_neighbours, std::ref(context), std::ref(memory), NeighbourUse::line),
      .checkpoint = [&context] { context.link.job().checkpoint(); },
      .most_waiting_bytes = context.link.limits().result_bytes / parts_of_result_bytes};
  PlanReader reader{context};
  const bool needs_no_nodes =
      aggregate.combine || (aggregate.selection.prefix && !aggregate.fills_from_previous());
  if (reader.has_only_rows() && !aggregate.needs_line() && needs_no_nodes) {
    fold_one_stream(context, memory, calls);
  } else {
    fold_by_plan(context, reader, memory, calls);
  }
  return std::move(context.coverage);
}

/// Throws `history_lost` if the selection has a final slot that stands in the place of its reports.
/// A fresh aggregate can use no slot, so planning one fails at the first such slot.
void check_rows_remain(Link& link, const Collection& collection, const Aggregate& aggregate,
                       Window final_times) {
  const auto times = aggregate.selection.window().within(final_times);
  if (times.empty()) return;
  const Aggregate part{.selection = aggregate.selection.during(times),
                       .functions = aggregate.functions,
                       .fresh = true};
  SourceContext context{link, collection, part, SlotUse{SummaryTrust::final_only(), final_times}};
  PlanReader reader{context};
  auto nodes = nodes_of(context);
  while (const auto* batch = nodes.next_group(Fold::most_nodes_together(part))) {
    auto ranges = batch->spans;
    for (std::span rest{ranges}; !rest.empty(); link.job().checkpoint()) reader.plan_next(rest);
  }
}

}  // namespace

bool has_slots_set_aside(Link& link, const Collection& collection, const Selection& selection,
                         Window times) try {
  const auto& policy = collection.policy();
  if (!policy.are_summaries_set_aside) return false;
  check_rows_remain(link, collection, {.selection = selection.during(times)},
                    policy.stored_final_times());
  return false;
} catch (const Error& error) {
  if (error.code() != Code::history_lost) throw;
  return true;
}

Coverage read_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                        const SummaryTrust& trust, const GroupVisit& visit) {
  const auto& policy = collection.policy();
  const auto& selection = aggregate.selection;
  if (!selection.prefix) collection.layout->check_node_given(selection.nodes.has_value());
  const auto slots = slots_for(policy, aggregate, trust);
  if (policy.summaries && !slots)
    check_rows_remain(link, collection, aggregate, policy.final_times());
  auto coverage = fold_selection({link, collection, aggregate, slots}, visit);
  if (!policy.summaries) return coverage;
  if (has_slots_set_aside(link, collection, selection, aggregate.reach()))
    coverage.warning = set_aside_warning;
  check_nothing_expired(link, collection.listing, *collection.definition, aggregate.reach());
  return coverage;
}

// With summaries, it is the number of rows in an aggregate of no fields.
Counted count_reports(Link& link, const Collection& collection, const Selection& selection,
                      const SummaryTrust& trust) {
  const auto& policy = collection.policy();
  const Aggregate aggregate{.selection = selection, .combine = true};
  if (!policy.summaries || !trust.is_current() ||
      !aggregate.can_use_slots_of(policy.summaries->every)) {
    const auto [rows, misfits] = count_rows(link, collection, selection);
    return {rows, {static_cast<std::size_t>(rows), static_cast<std::size_t>(misfits)}};
  }
  const SlotUse stored{trust, policy.final_times(), true};
  std::int64_t count = 0;
  const auto take = [&count](auto /*node*/, const Group& all) {
    count = static_cast<std::int64_t>(all.rows);
  };
  auto coverage = fold_selection({link, collection, aggregate, stored}, take);
  check_nothing_expired(link, collection.listing, *collection.definition, selection.window());
  return {count, std::move(coverage)};
}

}  // namespace riffle::store
