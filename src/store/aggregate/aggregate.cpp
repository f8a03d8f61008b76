#include "riffle/store/aggregate/aggregate.hpp"

#include <algorithm>

#include "riffle/model/aggregate/fold.hpp"
#include "riffle/model/aggregate/partition.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/summary_nodes.hpp"
#include "store/aggregate/fold_nodes.hpp"
#include "store/read/count.hpp"

namespace riffle::store {
namespace {

/// Of nodes times days. Fewer are not worth a command to ask how many reports they have.
constexpr std::size_t least_days_weighed = 1'000;

/// Whether the summaries that are not final would answer sooner than their reports.
bool gains_from_summaries(Link& link, const Collection& collection, const Aggregate& aggregate,
                          const SummaryTrust& trust) {
  const auto& policy = collection.policy();
  const auto& selection = aggregate.selection;
  if (!policy.summaries || !trust.is_current() || aggregate.fresh) return false;
  if (policy.final_times().overlaps(aggregate.reach())) return true;
  if (selection.window().from >= policy.summaries->slot_at(wall_time()).from) return false;
  const std::size_t days = selection.window().length() / day_length + 1;
  const auto few = selection.few_known_nodes(link.job());
  if (const auto& listed = few ? few : selection.nodes;
      listed && listed->size() * days < least_days_weighed)
    return true;
  return !are_days_sparse(link, collection, *trust.census(), selection.range_prefix());
}

/// Nothing if no summary is to serve it.
std::optional<SlotUse> slots_for(Link& link, const Collection& collection,
                                 const Aggregate& aggregate, const SummaryTrust& trust) {
  if (!collection.policy().summaries) return std::nullopt;
  const auto final_times = collection.policy().final_times();
  if (gains_from_summaries(link, collection, aggregate, trust)) return SlotUse{trust, final_times};
  // Even a figure that is worked out from rows can have its neighbour in a final slot.
  const bool gains_from_final = final_times.overlaps(aggregate.reach()) &&
                                (aggregate.follows_from_stats() || aggregate.needs_neighbours());
  if (!gains_from_final) return std::nullopt;
  return SlotUse{SummaryTrust::final_only(), final_times};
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
    auto ranges = Partition{part}.ranges_of(batch->nodes);
    for (std::span rest{ranges}; !rest.empty(); link.job().checkpoint()) reader.plan_next(rest);
  }
}

}  // namespace

bool has_slots_set_aside(Link& link, const Collection& collection, const Selection& selection,
                         Window times) try {
  const auto& policy = collection.policy();
  if (!policy.are_summaries_set_aside) return false;
  if (times.overlaps(policy.set_aside_archive())) return true;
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
  const auto slots = slots_for(link, collection, aggregate, trust);
  if (policy.summaries && !slots)
    check_rows_remain(link, collection, aggregate, policy.final_times());
  auto coverage = fold_nodes({link, collection, aggregate, slots}, visit);
  if (!policy.summaries) return coverage;
  if (has_slots_set_aside(link, collection, selection, aggregate.reach()))
    coverage.warning = set_aside_warning;
  check_nothing_expired(link, collection, aggregate.reach());
  return coverage;
}

// With summaries, it is the number of rows in an aggregate of no fields.
Counted count_reports(Link& link, const Collection& collection, const Selection& selection,
                      const SummaryTrust& trust) {
  const auto& policy = collection.policy();
  const Aggregate aggregate{.selection = selection, .combine = true};
  if (!gains_from_summaries(link, collection, aggregate, trust)) {
    const auto [rows, misfits] = count_rows(link, collection, selection);
    Coverage coverage{static_cast<std::size_t>(rows), static_cast<std::size_t>(misfits)};
    if (selection.window().overlaps(policy.set_aside_archive()))
      coverage.warning = set_aside_warning;
    return {rows, std::move(coverage)};
  }
  const SlotUse stored{trust, policy.final_times(), true};
  std::int64_t count = 0;
  const auto take = [&count](auto /*node*/, const Group& all) {
    count = static_cast<std::int64_t>(all.rows);
  };
  auto coverage = fold_nodes({link, collection, aggregate, stored}, take);
  check_nothing_expired(link, collection, selection.window());
  return {count, std::move(coverage)};
}

}  // namespace riffle::store
