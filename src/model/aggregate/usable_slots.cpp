#include "riffle/model/aggregate/usable_slots.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle {

UsableSlots::UsableSlots(const Aggregate& aggregate, bool is_beside_range)
    : aggregate_(aggregate),
      is_beside_range_(is_beside_range),
      bucket_(aggregate.buckets ? Window::none() : Window{}) {}

bool UsableSlots::needs_details() const {
  const auto is_detailed = [](const Function& function) {
    return function.detail == Detail::stats && function.input != Input::rise;
  };
  return std::ranges::any_of(aggregate_.functions, is_detailed) || aggregate_.needs_last_times() ||
         has_short_gap();
}

SlotSet UsableSlots::in(const DaySummary& summary) {
  SlotSet usable;
  if (!aggregate_.follows_from_stats()) return usable;
  for (const auto slot : summary.slots()) {
    const auto times = summary.times_of(slot);
    usable[slot] = lies_in_one_bucket(times) && times.to <= aggregate_.line.now &&
                   !(aggregate_.during && counted_.cuts(times));
  }
  for (const auto& field : aggregate_.fields) {
    if (!may_lack(summary, field)) continue;
    auto reader = summary.reader_of(field);
    for (const auto slot : summary.slots()) {
      const auto* stats = reader.at(slot);
      // What lies wholly within times that do not count has no effect.
      if (stats != nullptr && lack_of(*stats, summary.every) &&
          counted_.around(summary.times_of(slot).from).counts) {
        usable.reset(slot);
      }
    }
  }
  return usable;
}

UsableSlots::Division UsableSlots::divide(std::string_view node, const DaySummary& summary) {
  Division division;
  if (!aggregate_.goes_by_labels()) return division;
  const auto parts = partition_.parts_of(node, summary.times());
  if (parts.size() == 1 && parts.front().times == summary.times()) return division;
  for (const auto slot : summary.slots()) {
    const auto times = summary.times_of(slot);
    const auto own = Partition::overlapping(parts, times);
    division.outside[slot] = own.empty();
    division.cut[slot] = !own.empty() && !own.front().times.covers(times);
  }
  return division;
}

/// Whether a slot of any length may have a gap that the line leaves open.
bool UsableSlots::has_short_gap() const {
  return aggregate_.line.longest_hold() < day_length && aggregate_.needs_line();
}

bool UsableSlots::lies_in_one_bucket(Window times) {
  if (aggregate_.buckets && !bucket_.contains(times.from))
    bucket_ = aggregate_.buckets->containing(times.from);
  return bucket_.covers(times);
}

/// False if that can be told without decoding the stats.
bool UsableSlots::may_lack(const DaySummary& summary, const std::string& field) const {
  const auto& line = aggregate_.line;
  const auto stats = summary.stats.find(field);
  if (stats == summary.stats.end()) return false;
  if (!stats->second.texts.empty()) return true;
  return (line.longest_hold() < summary.every || line.counter.max_rate || line.counter.wrap) &&
         aggregate_.needs_line();
}

std::optional<UsableSlots::Lack> UsableSlots::lack_of(const SampleStats& stats,
                                                      Duration slot_length) const {
  if (const auto& texts = stats.texts(); texts && (stats.count() == 0 || is_beside_range_)) {
    if (!TextEnds::is_whole(texts->first) || !TextEnds::is_whole(texts->last))
      return Lack::long_text;
  }
  if (stats.count() < 2) return std::nullopt;
  const auto& rules = aggregate_.line.counter;
  if (const auto gap = aggregate_.line.longest_hold(); gap < slot_length && has_short_gap()) {
    // Glitches leave gaps whose lengths are not kept.
    const bool has_glitches =
        needs_counters() && rules.kind == CounterKind::meter && stats.counter().glitches > 0;
    if (has_glitches || stats.line().longest_gap > gap) return Lack::long_gap;
  }

  if (rules.wrap && needs_counters() && stats.counter().is_rough && stats.counter().falls.count > 0)
    return Lack::uncounted_resets;
  return rules.max_rate ? lack_for_max_rate(stats) : std::nullopt;
}

/// Stats know how steep the steps are only where they are read as a meter's, without `wrap`.
std::optional<UsableSlots::Lack> UsableSlots::lack_for_max_rate(const SampleStats& stats) const {
  const auto& rules = aggregate_.line.counter;
  if (stats.state<Minimum>().sample().value == stats.state<Maximum>().sample().value)
    return std::nullopt;
  if (aggregate_.needs(Input::change)) return Lack::unknown_steps;
  if (!needs_counters()) return std::nullopt;
  const auto& counter = stats.counter();
  if (counter.is_rough || rules.kind == CounterKind::plain ||
      (rules.wrap && counter.resets.count > 0))
    return Lack::unknown_steps;
  if (rules.is_too_steep(counter.steepest, std::chrono::hours{1})) return Lack::steep_step;
  return std::nullopt;
}

Error UsableSlots::refusal(const NodeWindow& range, const DaySummary& summary, std::size_t slot,
                           const Expiry& expiry) {
  const auto times = summary.times_of(slot);
  auto cause = cause_in_request();
  if (!cause) cause = cause_in_labels(range.node, times);
  if (!cause) cause = cause_in_times(range.window, times);
  if (!cause) cause = cause_in_values(summary, slot);
  if (!cause) cause = {"to", "has not ended by this server's clock", "Set the clock"};
  const auto stored_from = to_text(expiry.final_before);
  return {Code::history_lost,
          fmt::format(
              "reports before {} have expired, and only their summaries are left, in slots "
              "of {}. The slot{} from {} {}. {}, or ask from {} on, where every report is stored",
              stored_from, to_text(summary.every),
              range.node.empty() ? "" : " of node " + cite(range.node), to_text(times.from),
              cause->text, cause->advice, stored_from),
          cause->field};
}

std::optional<UsableSlots::Cause> UsableSlots::cause_in_request() const {
  if (!aggregate_.selection.where.empty())
    return Cause{"where", "cannot be tested by where", "Leave that out"};
  const auto function = std::ranges::find(aggregate_.functions, Detail::values, &Function::detail);
  if (function != aggregate_.functions.end())
    return Cause{"fns", "cannot give " + function->name, "Leave that figure out"};
  if (aggregate_.fresh) return Cause{"fresh", "has no reports for fresh to read", "Leave that out"};
  return std::nullopt;
}

std::optional<UsableSlots::Cause> UsableSlots::cause_in_labels(std::string_view node, Window slot) {
  const auto parts = partition_.parts_of(node, slot);
  if (parts.empty() || parts.front().times == slot) return std::nullopt;
  const auto first = parts.front().times;
  const bool is_by_group =
      parts.size() > 1 && first.from == slot.from && parts[1].times.from == first.to;
  return Cause{is_by_group ? "group_by" : "match",
               "is cut by a change of its labels at " +
                   to_text(first.from > slot.from ? first.from : first.to),
               fmt::format("Have an admin move that change to {} or to {} with label",
                           to_text(slot.from), to_text(slot.to))};
}

std::optional<UsableSlots::Cause> UsableSlots::cause_in_times(Window range, Window slot) {
  if (!lies_in_one_bucket(slot)) {
    return Cause{"every", "is cut by the edge of a bucket at " + to_text(bucket_.to),
                 "Choose every, offset and tz so that buckets begin where slots do"};
  }
  if (!range.covers(slot)) {
    // A search for neighbours begins where the range ends.
    const auto edge = slot.from < range.from ? range.from : range.to;
    const std::string_view field = edge == aggregate_.selection.from ? "from" : "to";
    return Cause{field, fmt::format("is cut by {}", field),
                 fmt::format("Move {} to that time or to {}", field, to_text(slot.to))};
  }
  if (counted_.cuts(slot))
    return Cause{"during", "is cut by during", "Give spans that begin and end where slots do"};
  return std::nullopt;
}

std::optional<UsableSlots::Cause> UsableSlots::cause_in_values(const DaySummary& summary,
                                                               std::size_t slot) const {
  for (const auto& field : aggregate_.fields) {
    auto reader = summary.reader_of(field);
    const auto* stats = reader.at(slot);
    const auto lack = stats == nullptr ? std::nullopt : lack_of(*stats, summary.every);
    if (!lack) continue;
    const auto path = cite(field);
    switch (*lack) {
      case Lack::long_gap:
        return Cause{"max_gap",
                     fmt::format("may have a gap in {} that is longer than max_gap", path),
                     "Give a max_gap of at least " + to_text(summary.every)};
      case Lack::steep_step:
        return Cause{"max_rate",
                     fmt::format("has a step in {} that is steeper than max_rate", path),
                     "Leave max_rate or that slot out"};
      case Lack::unknown_steps:
        return Cause{
            "max_rate",
            fmt::format("does not know how steep the steps of {} are {}", path,
                        aggregate_.needs(Input::change) ? "for delta" : "with these options"),
            "Leave max_rate out"};
      case Lack::uncounted_resets:
        return Cause{"wrap", fmt::format("does not say how often {} was reset", path),
                     "Leave wrap or that slot out"};
      case Lack::long_text:
        return Cause{"fns",
                     fmt::format("has not kept the text of {}, which was over {} bytes", path,
                                 TextEnds::most_stored_bytes),
                     "Leave first and last out"};
    }
  }
  return std::nullopt;
}

}  // namespace riffle
