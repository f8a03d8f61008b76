#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "riffle/base/time.hpp"

namespace riffle {

/// The times in [from, to).
struct Window {
  Instant from = first_time;
  Instant to = end_of_time;

  static Window none() { return {first_time, first_time}; }

  bool empty() const { return from >= to; }
  /// Absent where it is open.
  std::optional<Instant> given_from() const {
    return from == first_time ? std::nullopt : std::optional{from};
  }
  std::optional<Instant> given_to() const {
    return to == end_of_time ? std::nullopt : std::optional{to};
  }
  Duration length() const { return to - from; }
  bool contains(Instant time) const { return from <= time && time < to; }
  /// `other` must not be empty.
  bool covers(const Window& other) const { return from <= other.from && other.to <= to; }
  bool overlaps(const Window& other) const { return !within(other).empty(); }
  /// From the earlier start to the later end.
  Window joined_with(const Window& other) const {
    return {std::min(from, other.from), std::max(to, other.to)};
  }
  Window within(const Window& other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }

  friend bool operator==(const Window&, const Window&) = default;
};

/// In order, with those that touch joined, and without empty ones.
std::vector<Window> united(std::vector<Window> windows);

/// Some times, in order and apart. There is seldom more than one window.
using Windows = boost::container::small_vector<Window, 1>;

/// The first of them that ends after `time`.
inline Windows::const_iterator first_ending_after(const Windows& windows, Instant time) {
  return std::ranges::upper_bound(windows, time, {}, &Window::to);
}

inline bool contains(const Windows& windows, Instant time) {
  const auto window = first_ending_after(windows, time);
  return window != windows.end() && window->from <= time;
}

}  // namespace riffle
