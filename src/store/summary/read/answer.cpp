#include "riffle/store/summary/read/answer.hpp"

#include "riffle/store/catalog/definitions.hpp"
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

class SlotRefuser final : public SlotVisitor {
public:
  SlotSet usable_slots(const DaySummary& /*summary*/) override { return {}; }
  void take_slots(const DaySummary& /*summary*/, Window /*times*/) override {}
  void take_row(const Row& /*row*/) override {}
};

/// Throws `history_lost` if the selection has a final slot.
void check_rows_remain(Link& link, const Collection& collection, const Selection& selection) {
  const SummaryUse use{.final_times = collection.keeping().final_times()};
  const auto times = selection.window().within(use.final_times);
  if (times.empty()) return;
  const auto nodes = selected_nodes(link, collection, use, selection);
  SlotRefuser refuser;
  SlotWalk{link, collection, use}.walk(ranges_of(nodes, times), refuser);
}

/// Reports or summaries may have been deleted while they were read. The error has the catalog look
/// the collection up again, and repeat the request.
void check_nothing_expired(Link& link, const Collection& collection, Window times) {
  const auto& known = *collection.definition;
  const auto present = read_definition(link, collection.listing);
  if (!present && known.is_leftover) return;
  if (present && present->companion == known.companion) {
    const auto& expiry = present->keeping.expiry;
    const bool is_unmoved = expiry.expired_before == known.keeping.expiry.expired_before &&
                            expiry.final_from == known.keeping.expiry.final_from;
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

std::size_t answer_aggregate(Link& link, const Collection& collection, const Aggregate& aggregate,
                             const OwnWrites* own_writes, const GroupVisit& visit) {
  const auto& keeping = collection.keeping();
  if (!keeping.summaries) return read_aggregate(link, collection, aggregate, visit);
  check_names_nodes(*collection.layout, aggregate.selection);

  SummaryUse use{.final_times = keeping.final_times()};
  if (aggregate.can_use_slots_of(keeping.summaries->every)) use.own_writes = own_writes;
  // Even a line that is drawn from rows can have its neighbour in a final slot.
  const bool gains_from_final = use.final_times.overlaps(reach_of(aggregate)) &&
                                (aggregate.follows_from_runs() || aggregate.needs_line());
  std::size_t rows_read = 0;
  if (use.own_writes != nullptr || gains_from_final) {
    rows_read = fold_slots(link, collection, aggregate, use, visit);
  } else {
    check_rows_remain(link, collection, aggregate.selection);
    rows_read = read_aggregate(link, collection, aggregate, visit);
  }
  check_nothing_expired(link, collection, reach_of(aggregate));
  return rows_read;
}

Counted answer_count(Link& link, const Collection& collection, const Selection& selection,
                     const OwnWrites* own_writes) {
  const auto& summaries = collection.keeping().summaries;
  if (own_writes == nullptr || !summaries || !selection.where.empty() ||
      selection.window().length() < summaries->every) {
    const auto count = count_rows(link, collection, selection);
    return {count, count};
  }
  if (selection.nodes || selection.prefix) check_names_nodes(*collection.layout, selection);
  const SummaryUse use{own_writes};
  const auto nodes = selected_nodes(link, collection, use, selection);
  SlotWalk walk{link, collection, use};
  SlotCounter counter;
  walk.walk(ranges_of(nodes, selection.window()), counter);
  check_nothing_expired(link, collection, selection.window());
  return {static_cast<std::int64_t>(counter.count), static_cast<std::int64_t>(walk.rows_read())};
}

}  // namespace riffle::store
