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

Error rows_have_expired(const DaySummary& summary, Window final_times) {
  return {Code::history_lost,
          fmt::format("the reports before {0} have expired, and only their summaries are left, in "
                      "slots of {1}. Those cannot answer where, fresh, percentiles, counts, "
                      "durations, a max_gap shorter than their gaps, or a from, to or bucket edge "
                      "inside a slot. The first time that has rows is {0}",
                      to_text(final_times.to), to_text(summary.every)),
          "from"};
}

/// Joins neighbours, so that there are few reads. Reports of final days are never to be read.
std::vector<Piece> joined(std::vector<Piece> pieces, Window final_times) {
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.times.from; });
  std::vector<Piece> result;
  for (const auto& piece : pieces) {
    const bool can_join = !result.empty() && result.back().summary == piece.summary &&
                          (piece.summary != nullptr ||
                           !final_times.overlaps({result.back().times.to, piece.times.from}));
    if (can_join) {
      result.back().times.to = piece.times.to;
    } else {
      result.push_back(piece);
    }
  }
  return result;
}

}  // namespace

std::vector<Piece> plan_pieces(Window wanted, std::span<const PlannedDay> days,
                               std::vector<Window> unknown, Window final_times) {
  for (const auto& day : days) {
    if (day.stale_from) unknown.push_back({*day.stale_from, day.summary->times().to});
  }
  unknown = united(std::move(unknown));

  std::vector<Piece> pieces;
  auto as_rows = unknown;
  for (const auto& [summary, stale_from, usable] : days) {
    for (std::size_t slot = 0; slot < summary->rows.size(); ++slot) {
      const auto times = summary->times_of(slot);
      if (summary->rows[slot] == 0 || !wanted.overlaps(times)) continue;
      if (usable[slot] && wanted.covers(times) && !overlaps_any(unknown, times)) {
        pieces.push_back({times, summary});
      } else if (final_times.overlaps(times)) {
        throw rows_have_expired(*summary, final_times);
      } else {
        as_rows.push_back(times);
      }
    }
  }
  for (const auto& times : united(std::move(as_rows))) {
    if (wanted.overlaps(times)) pieces.push_back({wanted.within(times)});
  }
  return joined(std::move(pieces), final_times);
}

}  // namespace riffle
