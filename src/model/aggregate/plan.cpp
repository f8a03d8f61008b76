#include "riffle/model/aggregate/plan.hpp"

#include <algorithm>

namespace riffle {
namespace {

/// The day's slots that lie wholly within the wanted times, and are usable.
SlotSet serving_slots(const NodeSlots& node, const DaySlots& day) {
  auto slots = day.usable;
  if (slots.none()) return slots;
  for (const auto slot : day.summary.slots()) {
    if (!node.wanted.covers(day.summary.times_of(slot))) slots.reset(slot);
  }
  return day.is_beside_range ? slots | day.outside : slots;
}

/// The day's slots that may lack some of their reports, or have some that are gone.
SlotSet doubtful_slots(const NodeSlots& node, const DaySlots& day) {
  SlotSet slots;
  const auto add = [&](Window times) {
    for (const auto slot : day.summary.slots_overlapping(times)) slots.set(slot);
  };
  const auto whole = day.summary.times();
  for (auto times = std::ranges::upper_bound(node.unknown, whole.from, {}, &Window::to);
       times != node.unknown.end() && times->from < whole.to; ++times) {
    add(*times);
  }
  if (day.stale_from) add({.from = *day.stale_from});
  return slots;
}

/// Adds the times to the spans as rows, less those that summaries serve. Both are in order.
void add_rows_around(std::vector<Span>& spans, Window times, const std::vector<Span>& slots) {
  const auto end_of = [](const Span& slot) { return slot.times.to; };
  for (auto slot = std::ranges::upper_bound(slots, times.from, {}, end_of);
       slot != slots.end() && slot->times.from < times.to; ++slot) {
    if (times.from < slot->times.from) spans.push_back({{times.from, slot->times.from}});
    times.from = slot->times.to;
  }
  if (!times.empty()) spans.push_back({times});
}

/// Most days are all packs, so it joins those at once where no time lies between.
void add_packed(std::vector<Span>& spans, Window times, bool may_join) {
  if (may_join && !spans.empty() && spans.back().times.to == times.from &&
      spans.back().source == source::packs) {
    spans.back().times.to = times.to;
  } else {
    spans.push_back({times, source::packs});
  }
}

/// Slots and packs are joined within a day. Rows are joined across the gap between them, which
/// saves a read, unless the gap may hold reports that have expired and are still to be deleted.
bool can_join(const Span& earlier, const Span& later, Instant expired_before) {
  if (earlier.source != later.source) return false;
  if (later.source == source::rows)
    return earlier.times.to >= std::min(expired_before, later.times.from);
  return start_of_day(earlier.times.from) == start_of_day(later.times.from);
}

std::vector<Span> joined(std::vector<Span> spans, Instant expired_before) {
  std::ranges::sort(spans, {}, [](const Span& span) { return span.times.from; });
  std::vector<Span> result;
  for (const auto& span : spans) {
    if (result.empty() || !can_join(result.back(), span, expired_before)) result.push_back(span);
    result.back().times.to = span.times.to;
    result.back().counts_misfits |= span.counts_misfits;
  }
  return result;
}

/// The times for which rows must be read, because MongoDB could not fold some of them. Each folded
/// span lies either inside or outside.
Window unfolded_times(std::span<const FoldedSpan> spans) {
  Window times{end_of_time, first_time};
  for (const auto& span : spans) {
    if (span.totals) continue;
    times = times.joined_with(span.times);
  }
  const auto is_cut = [&times](const FoldedSpan& span) {
    const auto common = span.times.within(times);
    return !common.empty() && common != span.times;
  };
  return std::ranges::any_of(spans, is_cut) ? Window{} : times;
}

}  // namespace

NodeSlots::NodeSlots(Window wanted_times, std::vector<Window> unknown_times,
                     std::vector<DaySlots> stored_days)
    : wanted(wanted_times),
      unknown(united(std::move(unknown_times))),
      days(std::move(stored_days)) {}

SlotSet slots_to_compare(const NodeSlots& node, const DaySlots& day, const Expiry& expiry) {
  if (day.final.none() || day.summary.day < expiry.expired_before) return {};
  SlotSet wanted;
  for (const auto slot : day.summary.slots_overlapping(node.wanted)) wanted.set(slot);
  return day.final & wanted & (doubtful_slots(node, day) | ~serving_slots(node, day));
}

std::vector<Span> plan_summaries(const NodeSlots& node, const Expiry& expiry,
                                 const SlotRefusal& refusal) {
  std::vector<Span> slots;
  auto as_rows = node.unknown;
  for (const auto& day : node.days) {
    const auto& summary = day.summary;
    if (day.stale_from) as_rows.push_back({*day.stale_from, summary.times().to});
    const auto doubtful = doubtful_slots(node, day);
    const auto chosen = serving_slots(node, day) & (day.final | ~doubtful);
    for (const auto slot : summary.slots_overlapping(node.wanted)) {
      if (summary.rows[slot] == 0) continue;
      const auto times = summary.times_of(slot);
      if (chosen[slot]) {
        slots.push_back({times, source::slots, day.stale_from.value_or(times.to) < times.to});
      } else if (day.final[slot]) {
        if (!day.outside[slot]) throw refusal(summary, slot);
      } else if (!day.has_packs || doubtful[slot]) {
        as_rows.push_back(times);
      } else {
        add_packed(slots, times.within(node.wanted), slot > 0);
      }
    }
  }
  auto spans = slots;
  for (const auto& times : united(std::move(as_rows))) {
    add_rows_around(spans, node.wanted.within(times), slots);
  }
  return joined(std::move(spans), expiry.expired_before);
}

std::vector<Span> plan_totals(Window wanted, std::span<const FoldedSpan> folded) {
  const auto rows = unfolded_times(folded).within(wanted);
  if (rows.empty()) return {{wanted, source::totals}};
  std::vector<Span> spans{
      {{wanted.from, rows.from}, source::totals}, {rows}, {{rows.to, wanted.to}, source::totals}};
  std::erase_if(spans, [](const Span& span) { return span.times.empty(); });
  return spans;
}

}  // namespace riffle
