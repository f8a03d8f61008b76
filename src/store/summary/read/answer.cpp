#include "riffle/store/summary/read/answer.hpp"

#include "riffle/store/definitions.hpp"
#include "riffle/store/read/count.hpp"
#include "riffle/store/summary/read/fold_slots.hpp"
#include "riffle/store/summary/read/summary_nodes.hpp"

namespace riffle::store {
namespace {

class SlotCounter final : public SlotVisitor {
public:
  void take_slots(const DaySummary& summary, Window times) override {
    for (const auto slot : summary.slots_in(times)) count += summary.rows[slot];
  }
  void take_row(const Row& /*row*/) override { ++count; }

  std::uint64_t count = 0;
};

/// Can use no slot, so a final one ends its walk with `history_lost`.
class SlotRefuser final : public SlotVisitor {
public:
  SlotSet usable_slots(const DaySummary& /*summary*/) override { return {}; }
  bool wants_rows() const override { return false; }
  void take_slots(const DaySummary& /*summary*/, Window /*times*/) override {}
  void take_row(const Row& /*row*/) override {}
};

/// Throws `history_lost` if the selection has a final slot that stands in the place of its reports.
void check_rows_remain(Link& link, const Collection& collection, const Selection& selection,
                       Window final_times) {
  const SummaryUse use{.final_times = final_times};
  const auto times = selection.window().within(final_times);
  if (times.empty()) return;
  auto nodes = nodes_with_summaries(link, collection, use, selection.during(times));
  SlotWalk walk{link, collection, use};
  SlotRefuser refuser;
  while (const auto* batch = nodes.next()) walk.walk(batch->spans, refuser);
}

/// Reports or summaries may have been deleted while they were read. The error has the catalog look
/// the collection up again, and repeat the request.
void check_nothing_expired(Link& link, const Collection& collection, Window times) {
  const auto& known = *collection.definition;
  const auto present = read_definition(link, collection.listing);
  if (!present && known.is_leftover) return;
  if (present && present->companion == known.companion) {
    const auto& expiry = present->policy.expiry;
    const bool is_unmoved = expiry.expired_before == known.policy.expiry.expired_before &&
                            expiry.final_from == known.policy.expiry.final_from;
    if (is_unmoved || expiry.expired_before <= times.from) return;
  }
  throw MongoError{ServerCode::collection_uuid_mismatch, "reports have expired meanwhile"};
}

/// The times that an aggregate depends on.
Window reach_of(const Aggregate& aggregate) {
  const auto times = aggregate.selection.window();
  const auto gap = aggregate.needs_line() ? aggregate.line.max_gap : Duration{0};
  return {times.from - gap, times.to + gap};
}

}  // namespace

bool has_slots_set_aside(Link& link, const Collection& collection, Selection selection,
                         Window times) try {
  if (!collection.policy().are_summaries_set_aside) return false;
  selection.from = times.from;
  selection.to = times.to;
  check_rows_remain(link, collection, selection, collection.policy().stored_final_times());
  return false;
} catch (const Error& error) {
  if (error.code() != Code::history_lost) throw;
  return true;
}

Coverage answer_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                          const OwnWrites* own_writes, const GroupVisit& visit) {
  const auto& policy = collection.policy();
  if (!policy.summaries) return read_aggregate(link, collection, aggregate, visit);
  check_names_nodes(*collection.layout, aggregate.selection);

  SummaryUse use{.final_times = policy.final_times()};
  if (aggregate.can_use_slots_of(policy.summaries->every)) use.own_writes = own_writes;
  // Even a line that is drawn from rows can have its neighbour in a final slot.
  const bool gains_from_final = use.final_times.overlaps(reach_of(aggregate)) &&
                                (aggregate.follows_from_runs() || aggregate.needs_line());
  Coverage coverage;
  if (use.own_writes != nullptr || gains_from_final) {
    coverage = fold_slots(link, collection, aggregate, use, visit);
  } else {
    check_rows_remain(link, collection, aggregate.selection, use.final_times);
    coverage = read_aggregate(link, collection, aggregate, visit);
  }
  if (has_slots_set_aside(link, collection, aggregate.selection, reach_of(aggregate))) {
    coverage.warning = set_aside_warning;
  }
  check_nothing_expired(link, collection, reach_of(aggregate));
  return coverage;
}

Counted answer_count(Link& link, const Collection& collection, const Selection& selection,
                     const OwnWrites* own_writes) {
  const auto& summaries = collection.policy().summaries;
  if (own_writes == nullptr || !summaries || !selection.where.empty() ||
      selection.window().length() < summaries->every) {
    const auto [rows, misfits] = count_rows(link, collection, selection);
    return {rows, {static_cast<std::size_t>(rows), static_cast<std::size_t>(misfits)}};
  }
  const SummaryUse use{own_writes, collection.policy().final_times(), true};
  auto nodes = nodes_with_summaries(link, collection, use, selection);
  SlotWalk walk{link, collection, use};
  SlotCounter counter;
  while (const auto* batch = nodes.next()) walk.walk(batch->spans, counter);
  check_nothing_expired(link, collection, selection.window());
  return {static_cast<std::int64_t>(counter.count), walk.coverage()};
}

NodePage answer_nodes(Link& link, const Collection& collection, const NodeQuery& query) {
  auto page = list_nodes(link, collection, query);
  if (!collection.policy().has_lasting_summaries() || !collection.layout->has_nodes()) return page;
  add_nodes_of_final_slots(link, collection, query, page);
  check_nothing_expired(link, collection, {});
  return page;
}

}  // namespace riffle::store
