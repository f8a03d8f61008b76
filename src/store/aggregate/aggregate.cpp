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

// Nodes are taken in batches, so that memory does not grow with the fleet.
constexpr std::size_t most_nodes_of_batch = 1'000;
/// Of nodes times fields, whose neighbours then take 2 MiB on each side.
constexpr std::size_t most_lines_of_batch = 16'384;

/// The times that an aggregate depends on.
Window reach_of(const Aggregate& aggregate) {
  const auto times = aggregate.selection.window();
  const auto gap = aggregate.needs_line() ? aggregate.line.max_gap : Duration{0};
  return {times.from - gap, times.to + gap};
}

/// Nothing if no slot could serve it.
std::optional<SlotUse> slots_for(const RetentionPolicy& policy, const Aggregate& aggregate,
                                 const SummaryTrust& trust) {
  if (!policy.summaries) return std::nullopt;
  const auto final_times = policy.final_times();
  if (trust.is_current() && aggregate.can_use_slots_of(policy.summaries->every))
    return SlotUse{trust, final_times};
  // Even a line that is drawn from rows can have its neighbour in a final slot.
  const bool gains_from_final = final_times.overlaps(reach_of(aggregate)) &&
                                (aggregate.follows_from_stats() || aggregate.needs_line());
  if (!gains_from_final) return std::nullopt;
  return SlotUse{SummaryTrust::final_only(), final_times};
}

void check_memory(Link& link, std::size_t bytes) {
  if (const auto most = link.limits().result_bytes; bytes > most) {
    throw Error{
        Code::too_large,
        fmt::format("the aggregate would hold more than {} bytes (max-result-bytes) in its "
                    "buckets, or in the values that percentiles, counts and durations keep; "
                    "use a shorter range, fewer fields or another every",
                    most)}
        .at_limit("result_bytes");
  }
  link.job().reserve_result(bytes);
}

/// Where rows serve every span and no line is drawn, the nodes need not be known beforehand. A
/// prefix is read straight through, which saves a seek for each node. Combined nodes of a list are
/// merged by time, so that only one bucket is open.
void fold_one_stream(SourceContext& context, MemoryAccount& memory, const GroupVisit& visit) {
  const auto& selection = context.aggregate.selection;
  const bool is_by_time = !selection.prefix;
  Fold fold{context.aggregate, is_by_time ? TimeOrder::ascending : TimeOrder::any, memory, visit};
  RowStream stream{context.link, context.collection, selection, Order::asc, RowStream::everything};
  BlockBuilder blocks{context, fold};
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

NodeStream nodes_of(const SourceContext& context) {
  auto selection = context.aggregate.selection;
  // Combined rows of one instant are to come in page order.
  if (context.aggregate.combine) selection.sort_nodes();
  if (!context.slots) return {context.link, context.collection, selection};
  return nodes_with_summaries(context.link, context.collection, context.slots->trust, selection);
}

void fold_by_plan(SourceContext& context, PlanReader& reader, MemoryAccount& memory,
                  const GroupVisit& visit) {
  const auto& aggregate = context.aggregate;
  const auto& listed = aggregate.selection.nodes;
  const bool is_one_node = listed ? listed->size() == 1 : !context.collection.layout->has_nodes();
  Fold fold{aggregate, is_one_node ? TimeOrder::ascending : TimeOrder::any, memory, visit};
  const auto lines = aggregate.needs_line() ? aggregate.fields.size() : 0;
  const auto batch_size = std::min(most_lines_of_batch / (lines + 1) + 1, most_nodes_of_batch);
  auto nodes = nodes_of(context);
  while (const auto* batch = nodes.next_group(batch_size)) {
    const auto& ranges = batch->spans;
    const auto before = find_neighbours(context, ranges, Side::before, memory);
    const auto after = find_neighbours(context, ranges, Side::after, memory);
    reader.read(
        ranges, fold, [&](std::size_t i) { fold.begin_node(ranges[i].node, before.of(i)); },
        [&](std::size_t i) { fold.end_node(after.of(i)); });
  }
  fold.finish();
}

Coverage fold_selection(SourceContext context, const GroupVisit& visit) {
  const auto& aggregate = context.aggregate;
  MemoryAccount memory{std::bind_front(check_memory, std::ref(context.link))};
  PlanReader reader{context};
  if (reader.has_only_rows() && !aggregate.needs_line() &&
      (aggregate.selection.prefix || aggregate.combine)) {
    fold_one_stream(context, memory, visit);
  } else {
    fold_by_plan(context, reader, memory, visit);
  }
  return std::move(context.coverage);
}

/// Throws `history_lost` if the selection has a final slot that stands in the place of its reports.
/// A fresh aggregate can use no slot, so planning one fails at the first such slot.
void check_rows_remain(Link& link, const Collection& collection, const Selection& selection,
                       Window final_times) {
  const auto times = selection.window().within(final_times);
  if (times.empty()) return;
  const Aggregate fresh{.selection = selection.during(times), .fresh = true};
  SourceContext context{link, collection, fresh, SlotUse{SummaryTrust::final_only(), final_times}};
  PlanReader reader{context};
  auto nodes = nodes_of(context);
  while (const auto* batch = nodes.next_group(most_nodes_of_batch)) {
    auto ranges = batch->spans;
    for (std::span rest{ranges}; !rest.empty(); link.job().checkpoint()) reader.plan_next(rest);
  }
}

}  // namespace

bool has_slots_set_aside(Link& link, const Collection& collection, const Selection& selection,
                         Window times) try {
  const auto& policy = collection.policy();
  if (!policy.are_summaries_set_aside) return false;
  check_rows_remain(link, collection, selection.during(times), policy.stored_final_times());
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
    check_rows_remain(link, collection, selection, policy.final_times());
  auto coverage = fold_selection({link, collection, aggregate, slots}, visit);
  if (!policy.summaries) return coverage;
  if (has_slots_set_aside(link, collection, selection, reach_of(aggregate)))
    coverage.warning = set_aside_warning;
  check_nothing_expired(link, collection.listing, *collection.definition, reach_of(aggregate));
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
