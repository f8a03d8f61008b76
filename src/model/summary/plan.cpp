#include "riffle/model/summary/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"

namespace riffle {
namespace {

/// In order, with those that touch joined.
std::vector<Window> united(std::vector<Window> windows) {
  std::erase_if(windows, std::mem_fn(&Window::empty));
  std::ranges::sort(windows, {}, &Window::from);
  std::vector<Window> result;
  for (const auto& window : windows) {
    if (result.empty() || result.back().to < window.from) result.push_back(window);
    result.back().to = std::max(result.back().to, window.to);
  }
  return result;
}

bool overlaps_any(std::span<const Window> in_order, Window times) {
  const auto next = std::ranges::upper_bound(in_order, times.from, {}, &Window::to);
  return next != in_order.end() && next->overlaps(times);
}

Error rows_have_expired(const DaySummary& summary, const Expiry& expiry) {
  return {Code::history_lost,
          fmt::format("reports before {0} have expired, and only their summaries are left, in "
                      "slots of {1}. Those cannot answer where, fresh, percentiles, counts, "
                      "durations, a max_gap shorter than their gaps, or a from, to or bucket edge "
                      "inside a slot. Every report from {0} on is stored",
                      to_text(expiry.final_before), to_text(summary.every)),
          "from"};
}

/// Adds the times to the pieces as rows, less those that the slots have. Both are in order.
void add_rows_around(std::vector<Piece>& pieces, Window times, std::span<const Piece> slots) {
  const auto end_of = [](const Piece& slot) { return slot.times.to; };
  for (auto slot = std::ranges::upper_bound(slots, times.from, {}, end_of);
       slot != slots.end() && slot->times.from < times.to; ++slot) {
    if (times.from < slot->times.from) pieces.push_back({{times.from, slot->times.from}});
    times.from = slot->times.to;
  }
  if (!times.empty()) pieces.push_back({times});
}

/// Joins neighbours, so that there are few reads. Reports that have expired are not to be read.
std::vector<Piece> joined(std::vector<Piece> pieces, Instant expired_before) {
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.times.from; });
  std::vector<Piece> result;
  for (const auto& piece : pieces) {
    const bool can_join = !result.empty() && result.back().summary == piece.summary &&
                          (piece.summary != nullptr ||
                           result.back().times.to >= std::min(expired_before, piece.times.from));
    if (can_join) {
      result.back().times.to = piece.times.to;
      result.back().is_read |= piece.is_read;
    } else {
      result.push_back(piece);
    }
  }
  return result;
}

}  // namespace

std::vector<Piece> plan_pieces(Window wanted, std::span<const PlannedDay> days,
                               std::vector<Window> unknown, const Expiry& expiry) {
  for (const auto& day : days) {
    if (day.stale_from) unknown.push_back({*day.stale_from, day.summary->times().to});
  }
  unknown = united(std::move(unknown));

  std::vector<Piece> slots;
  auto as_rows = unknown;
  for (const auto& [summary, stale_from, usable, final] : days) {
    for (std::size_t slot = 0; slot < summary->rows.size(); ++slot) {
      const auto times = summary->times_of(slot);
      if (summary->rows[slot] == 0 || !wanted.overlaps(times)) continue;
      if (usable[slot] && wanted.covers(times) && (final[slot] || !overlaps_any(unknown, times))) {
        slots.push_back({times, summary, stale_from.value_or(times.to) < times.to});
      } else if (final[slot]) {
        throw rows_have_expired(*summary, expiry);
      } else {
        as_rows.push_back(times);
      }
    }
  }
  auto pieces = slots;
  for (const auto& times : united(std::move(as_rows))) {
    add_rows_around(pieces, wanted.within(times), slots);
  }
  return joined(std::move(pieces), expiry.expired_before);
}

}  // namespace riffle
