#include "riffle/store/summary/read/slot_walk.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/store/read/count.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/stored_day.hpp"

namespace riffle::store {
namespace {

/// Of the summaries that are held at once.
constexpr std::size_t most_summary_bytes = 4 * mebibyte;
constexpr std::size_t most_legs = 1'000;
constexpr std::size_t usual_bytes_of_path = 4 * kibibyte;

bson::Document projection_of_paths(std::span<const std::string> paths, bool with_details) {
  using bson::object;
  bson::Builder wanted;
  for (const auto& path : paths) wanted.push(path);
  const auto is_wanted =
      object("$in", bson::array("$$this.path", object("$literal", wanted.array())));
  bson::Builder projection;
  projection.add_all(projection_of_slots());
  const auto add_part = [&](const std::string& part) {
    projection.add(part, object("$filter", object("input", '$' + part, "cond", is_wanted)));
  };
  add_part("totals");
  if (with_details) add_part("details");
  return projection.document();
}

std::string warning_of_too_few(const NodeWindow& slot, std::uint64_t stored,
                               std::uint64_t summarised) {
  return fmt::format(
      "final slots answer where fewer reports are stored than they have counted; the first "
      "is that of node {} from {}, with {} of {}",
      cite(slot.node), to_text(slot.window.from), stored, summarised);
}

}  // namespace

Window SummaryUse::times_summarised(const Collection& collection) const {
  if (own_writes == nullptr) return final_times;
  const auto expired_before = collection.policy().expiry.expired_before;
  return {.from = final_times.empty() || wants_stored_reports ? expired_before : final_times.from};
}

/// As much of one range as is in memory at once.
struct SlotWalk::Leg {
  std::size_t range = 0;
  NodeWindow part;
  bool is_first = true;
  bool is_last = true;
  std::vector<Window> unknown;
  std::vector<StoredDay> days;
  /// One for each of those.
  std::vector<PlannedDay> planned;
  std::vector<Piece> pieces;

  /// Whether a slot would serve, and the summaries know of every report that it has.
  bool is_plain(const PlannedDay& day, std::size_t slot) const {
    const auto times = day.summary->times_of(slot);
    const auto overlaps = [times](Window other) { return times.overlaps(other); };
    return day.usable[slot] && part.window.covers(times) &&
           day.stale_from.value_or(times.to) >= times.to && std::ranges::none_of(unknown, overlaps);
  }
};

SlotWalk::SlotWalk(Link& link, const Collection& collection, SummaryUse use,
                   std::span<const std::string> paths, bool with_details)
    : link_(link),
      collection_(collection),
      use_(use),
      summarised_(use.times_summarised(collection)),
      projection_(projection_of_paths(paths, with_details)) {
  sizes_.note(paths.size() * usual_bytes_of_path + kibibyte / 2);
}

// The number of ranges that are taken together follows from how large the last ones were.
void SlotWalk::walk(std::span<const NodeWindow> ranges, SlotVisitor& visitor) {
  std::optional<Instant> resume_from;
  for (std::size_t next = 0, together = 1; next < ranges.size();) {
    std::vector<Leg> legs;
    for (auto range = next; range < std::min(next + together, ranges.size()); ++range) {
      // Before the summaries are read: a write that is forgotten later is marked in them.
      legs.push_back(
          {.range = range, .part = ranges[range], .unknown = unknown_times(ranges[range].node)});
    }
    auto& first = legs.front();
    first.is_first = !resume_from;
    first.part.window.from = resume_from.value_or(first.part.window.from);

    const auto bytes = read_days(legs);
    const bool is_cut_short = bytes > most_summary_bytes;
    together = std::clamp<std::size_t>(legs.size() * most_summary_bytes / 2 / (bytes + 1), 1,
                                       std::min(most_legs, 16 * legs.size()));
    if (is_cut_short && legs.size() > 1) continue;
    resume_from.reset();
    if (is_cut_short && first.days.back().summary.times().to < first.part.window.to) {
      resume_from = first.part.window.to = first.days.back().summary.times().to;
      first.is_last = false;
    }
    visit(legs, visitor);
    if (!resume_from) next += legs.size();
  }
}

std::vector<Window> SlotWalk::unknown_times(std::string_view node) const {
  const Window followed{.from = collection_.policy().expiry.expired_before};
  if (use_.own_writes == nullptr) return {followed};
  auto unknown = use_.own_writes->times_of(node);
  for (auto& times : unknown) times = times.within(followed);
  return unknown;
}

std::size_t SlotWalk::read_days(std::span<Leg> legs) {
  std::map<std::string_view, Leg*> leg_of;
  std::vector<NodeWindow> wanted;
  for (auto& leg : legs) {
    const auto times = leg.part.window.within(summarised_);
    if (times.empty()) continue;
    wanted.push_back({leg.part.node, times});
    leg_of.emplace(leg.part.node, &leg);
  }
  if (wanted.empty()) return 0;

  const auto pipeline = bson::array(bson::object("$match", filter_of_days(wanted)),
                                    bson::object("$sort", bson::object("node", 1, "day", 1)),
                                    bson::object("$project", projection_));
  std::size_t bytes = 0;
  const auto take = [&](bson::View document) {
    leg_of.at(document.text("node"))->days.push_back(StoredDay::decode(document));
    bytes += document.bytes().size() + sizeof(StoredDay);
    return bytes <= most_summary_bytes;
  };
  link_.aggregate(collection_.definition->companion, pipeline, bson::object("hint", node_index),
                  take, &sizes_);
  return bytes;
}

void SlotWalk::plan_days(Leg& leg, SlotVisitor& visitor) const {
  leg.planned.reserve(leg.days.size());
  for (const auto& day : leg.days) {
    PlannedDay planned{&day.summary, day.stale_from, visitor.usable_slots(day.summary),
                       day.final_slots(use_.final_times)};
    if (use_.wants_stored_reports) planned.usable &= ~std::exchange(planned.final, {});
    leg.planned.push_back(planned);
  }
}

/// Where a final slot's reports may be stored, they take its place if they are at least as many as
/// it has counted. They are counted only if that can change the answer.
void SlotWalk::compare_with_reports(std::span<Leg> legs) {
  const auto& expiry = collection_.policy().expiry;
  std::vector<std::pair<PlannedDay*, std::size_t>> slots;
  std::vector<NodeWindow> ranges;
  for (auto& leg : legs) {
    for (auto& day : leg.planned) {
      if (day.final.none() || day.summary->day < expiry.expired_before) continue;
      for (const auto slot : day.summary->slots_in(day.summary->times())) {
        const auto times = day.summary->times_of(slot);
        if (!day.final[slot] || !leg.part.window.overlaps(times) || leg.is_plain(day, slot))
          continue;
        slots.emplace_back(&day, slot);
        ranges.push_back({leg.part.node, times});
      }
    }
  }
  const auto counts = count_each(link_, collection_, ranges);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const auto [day, slot] = slots[i];
    const auto stored = counts[i];
    const auto summarised = day->summary->rows[slot];
    if (stored >= summarised) {
      day->final[slot] = day->usable[slot] = false;
    } else if (stored > 0 && ranges[i].window.from >= expiry.horizon && !coverage_.warning) {
      coverage_.warning = warning_of_too_few(ranges[i], stored, summarised);
    }
  }
}

/// Gives each leg its pieces, and returns the times whose documents are to be read.
std::vector<NodeWindow> SlotWalk::plan(std::span<Leg> legs, SlotVisitor& visitor) {
  for (auto& leg : legs) plan_days(leg, visitor);
  compare_with_reports(legs);
  std::vector<NodeWindow> as_rows;
  for (auto& leg : legs) {
    leg.pieces = plan_pieces(leg.part.window, leg.planned, std::move(leg.unknown),
                             collection_.policy().expiry);
    for (const auto& piece : leg.pieces) {
      if (piece.is_read && visitor.wants_rows()) as_rows.push_back({leg.part.node, piece.times});
    }
  }

  return as_rows;
}

void SlotWalk::visit(std::span<Leg> legs, SlotVisitor& visitor) {
  auto stream = RowStream::range_by_range(link_, collection_, plan(legs, visitor));
  const auto* row = stream.next_row();
  for (const auto& leg : legs) {
    link_.job().checkpoint();
    if (leg.is_first) visitor.begin_node(leg.range);
    for (const auto& [times, summary, is_read] : leg.pieces) {
      if (summary != nullptr) visitor.take_slots(*summary, times);
      for (; row != nullptr && row->lies_in({leg.part.node, times}); row = stream.next_row()) {
        if (summary == nullptr) visitor.take_row(*row);
        ++coverage_.rows_read;
      }
    }
    if (leg.is_last) visitor.end_node(leg.range);
  }
  coverage_.misfits += stream.take_misfits();
}

}  // namespace riffle::store
