#pragma once

#include <algorithm>
#include <vector>

#include "model/aggregate/grouper.hpp"

namespace riffle {

/// Tells in which bucket each time of one node counts. Its labels may put some of its times in one
/// series, some in another, and some in none.
class Cells {
public:
  /// No time then counts.
  void clear() {
    parts_.clear();
    present_ = {Window::none()};
  }

  /// These times count in this series. They follow those that were added before.
  void add(Window times, Grouper& grouper) { parts_.push_back({times, &grouper}); }

  /// Null if the time is in none.
  Grouper* series_at(Instant time) {
    if (!present_.times.contains(time)) move_to(time);
    return present_.grouper;
  }

  /// From then on its bucket has a group, even if that gets no row.
  Cell cell_at(Instant time) {
    auto* const grouper = series_at(time);
    if (grouper == nullptr) return {present_.times};
    const auto [times, bucket] = grouper->cell_at(time);
    return {times.within(present_.times), bucket};
  }

  /// The field's state in the bucket in which the time counts. Null if it does not count.
  template <class State>
  State* state_at(Instant time, std::size_t field) {
    auto* bucket = cell_at(time).bucket;
    return bucket == nullptr ? nullptr : &bucket->partials[field].state<State>();
  }

  /// Calls `visit` with each piece of the times that counts, and the field's state in its bucket.
  template <class State>
  void for_each_piece(Window times, std::size_t field, const auto& visit) {
    while (!times.empty()) {
      const auto [cell, bucket] = cell_at(times.from);
      const auto piece = times.within(cell);
      if (bucket != nullptr) visit(bucket->partials[field].state<State>(), piece);
      times.from = piece.to;
    }
  }

  /// Spreads a change evenly between two times. One within an instant belongs to that millisecond.
  template <class State>
  void spread(long double change, Instant from, Instant to, std::size_t field) {
    const Window times{from, std::max(to, from + Duration{1})};
    for_each_piece<State>(times, field, [&](State& state, Window piece) {
      state.add_change(piece == times ? change
                                      : change * piece.length().count() / times.length().count());
    });
  }

private:
  struct Part {
    Window times;
    Grouper* grouper = nullptr;
  };

  void move_to(Instant time) {
    const auto next =
        std::ranges::partition_point(parts_, [time](auto& part) { return part.times.to <= time; });
    if (next != parts_.end() && next->times.from <= time) {
      present_ = *next;
    } else {
      present_ = {{next == parts_.begin() ? Instant::min() : next[-1].times.to,
                   next == parts_.end() ? Instant::max() : next->times.from}};
    }
  }

  std::vector<Part> parts_;
  /// The part that was last asked for, or the times between two.
  Part present_{Window::none()};
};

}  // namespace riffle
