#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/model/filter.hpp"

namespace riffle {

struct Shape;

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

/// In order, with those that touch joined, and without empty ones.
std::vector<Window> united(std::vector<Window> windows);

/// A collection without a node field counts as having one node, with this name.
inline constexpr std::string_view unnamed_node;

/// Some times of one node.
struct NodeWindow {
  std::string_view node;
  Window window;
};

using Nodes = std::vector<std::string>;

/// The nodes and times that a request is about. Without `nodes` or `prefix` it has every node.
/// Code that is given a report asks `contains`, and code that needs the nodes takes them from a
/// `store::NodeStream`.
struct Selection {
  /// In the order in which they were asked for. They may repeat until it is `resolved`.
  std::optional<Nodes> nodes;
  /// In place of `nodes`: every node that begins with this.
  std::optional<std::string> prefix;
  std::optional<Instant> from;
  std::optional<Instant> to;
  /// Tests a report's data, so it is left to whoever reads that.
  Filter where;
  /// Set by `sort_nodes`.
  bool are_nodes_sorted = false;

  /// As it applies to a collection: nodes are spelt as its rows have them, and do not repeat.
  /// Throws `bad_request` if it has `nodes` or `prefix`, and the collection has no node field.
  Selection resolved(const Shape& shape) const;

  /// The same nodes at other times.
  Selection during(Window times) const;

  /// Puts `nodes` in order of their bytes, which also makes `contains` quick for a long list.
  void sort_nodes();

  /// No selected time lies outside this.
  Window window() const {
    return Window{from.value_or(first_time), to.value_or(end_of_time)}.within({});
  }

  /// Whether the node is selected at this time.
  bool contains(std::string_view node, Instant time) const;

  /// `contains`, for a node that is known to be among `nodes` if those are given.
  bool passes(std::string_view node, Instant time) const {
    return (!from || *from <= time) && (!to || time < *to) && matches(node);
  }

  /// Whether such a node can be selected at any time.
  bool matches(std::string_view node) const { return !prefix || node.starts_with(*prefix); }

  /// The selected times of some of its nodes, node by node. The nodes must outlive the result.
  std::vector<NodeWindow> spans_of(std::span<const std::string> some) const;

  /// `nodes`, or else the unnamed node. It is for ops that need nodes wherever there are any.
  std::span<const std::string> named_nodes() const;
};

/// The paths to keep in a row's data. Absent to keep all of it.
using Fields = std::optional<std::vector<std::string>>;

enum class Order : std::uint8_t { asc, desc };

constexpr Order reversed(Order order) { return order == Order::asc ? Order::desc : Order::asc; }

}  // namespace riffle
