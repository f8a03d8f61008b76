#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/model/filter.hpp"
#include "riffle/model/labels/match.hpp"
#include "riffle/model/labels/table.hpp"
#include "riffle/model/order.hpp"
#include "riffle/model/window.hpp"

namespace riffle {

struct Shape;

/// A collection without a node field counts as having one node, with this name.
inline constexpr std::string_view unnamed_node;

/// Some times of one node.
struct NodeWindow {
  std::string_view node;
  Window window;
};

/// From the earliest start to the latest end. There must be a range.
Window times_across(std::span<const NodeWindow> ranges);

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
  /// Narrows `nodes` or `prefix`, one of which is then given, to the times at which a node passes.
  std::shared_ptr<const Match> match;
  /// The collection's, as the request found them. They are there if anything of it goes by labels.
  LabelsPtr labels;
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

  /// Whether the node is selected at this time. For many rows, a `Selector` is quicker.
  bool contains(std::string_view node, Instant time) const;

  /// About how many bytes its `match` goes over to test a node. The reactor bounds its work by
  /// this.
  std::size_t match_bytes_of(std::string_view node) const {
    return match ? match->rounds() * (node.size() + labels->find(node).bytes().size()) : 0;
  }

  bool has_prefix(std::string_view node) const { return !prefix || node.starts_with(*prefix); }

  /// Whether the labels alone say which nodes it can have.
  bool is_found_by_labels() const { return match && match->needs_label() && !nodes; }
  /// For such a selection: up to `most` of the nodes that have selected times, in storage order or
  /// against it. They need not have reports.
  Nodes labelled_nodes(std::optional<std::string_view> past, Order order, std::size_t most,
                       JobContext& job) const;
  /// All of those, if it is such a selection and they are no more than a request could list.
  std::optional<Nodes> few_labelled_nodes(JobContext& job) const;

  /// The selected times of some of its nodes, node by node. The nodes must outlive the result.
  std::vector<NodeWindow> spans_of(std::span<const std::string> some) const;

  /// `nodes`, or else the unnamed node. It is for ops that need nodes wherever there are any.
  std::span<const std::string> named_nodes() const;
};

/// Tests many nodes or rows, most quickly where a node's rows come together and nodes in storage
/// order. The nodes must be among the selection's `nodes`, if it has those. The selection must
/// outlive it, and it is for one thread.
class Selector {
public:
  explicit Selector(const Selection& selection)
      : selection_(selection), finder_(selection.labels.get()) {}

  bool passes(std::string_view node, Instant time) {
    if (selection_.match) return contains(times_of(node), time);
    const auto& [from, to] = std::tie(selection_.from, selection_.to);
    return (!from || *from <= time) && (!to || time < *to) && selection_.has_prefix(node);
  }

  /// Whether it can be selected at any time.
  bool passes(std::string_view node) {
    return selection_.match ? !times_of(node).empty() : selection_.has_prefix(node);
  }

  /// Its selected times. They are valid until it is asked about another node.
  const Windows& times_of(std::string_view node);

private:
  const Selection& selection_;
  LabelTable::Finder finder_;
  std::optional<std::string> node_;
  Windows times_;
};

/// The paths to keep in a row's data. Absent to keep all of it.
using Fields = std::optional<std::vector<std::string>>;

}  // namespace riffle
