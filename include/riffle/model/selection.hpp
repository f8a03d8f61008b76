#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/model/filter.hpp"

namespace riffle {

/// The times in [from, to).
struct Window {
  Instant from = first_time;
  Instant to = end_of_time;

  static Window none() { return {first_time, first_time}; }

  bool empty() const { return from >= to; }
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

/// Some times of one node. The node is empty in a collection that has none.
struct NodeWindow {
  std::string_view node;
  Window window;
};

using Nodes = std::vector<std::string>;

struct Selection {
  /// Without repeats. Absent for the whole collection.
  std::optional<Nodes> nodes;
  /// In place of `nodes`: every node that begins with this.
  std::optional<std::string> prefix;
  std::optional<Instant> from;
  std::optional<Instant> to;
  Filter where;

  /// The report times that are selected.
  Window window() const {
    return Window{from.value_or(first_time), to.value_or(end_of_time)}.within({});
  }
};

/// The paths to keep in a row's data. Absent to keep all of it.
using Fields = std::optional<std::vector<std::string>>;

enum class Order : std::uint8_t { asc, desc };

constexpr Order reversed(Order order) { return order == Order::asc ? Order::desc : Order::asc; }

}  // namespace riffle
