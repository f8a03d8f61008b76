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
#include "riffle/model/scope.hpp"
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

/// What decides a selection besides its request. Both can change while a walk or a watch goes on.
struct ScopeAndLabels {
  ScopePtr scope;
  LabelsPtr labels;

  friend bool operator==(const ScopeAndLabels&, const ScopeAndLabels&) = default;
};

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
  /// The token's. It narrows the selection too, but as if the collection had nothing else. So it
  /// changes neither the order nor the form of a reply, and `match` sees no labels outside it.
  ScopePtr scope;
  /// The collection's, as the request found them. They are there if anything of it goes by labels,
  /// or it has a scope.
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

  /// Whether a node may be selected for only some of the window, or none.
  bool is_narrowed() const { return match || scope; }

  /// The tests of labels that its scope has. Null if there are none.
  const Match* match_of_scope() const { return scope ? scope->match() : nullptr; }
  bool tests_labels() const { return match || match_of_scope() != nullptr; }

  ScopeAndLabels scope_and_labels() const { return {scope, labels}; }
  void go_by(const ScopeAndLabels& given) {
    scope = given.scope;
    labels = given.labels;
  }

  /// Those of some times at which a node with these labels passes the scope and `match`.
  Windows passing_times(std::string_view node, NodeLabels own, Window within) const;
  /// Likewise for the scope alone.
  Windows times_in_scope(std::string_view node, NodeLabels own, Window within) const;

  /// About how many bytes it goes over to test a node. The reactor bounds its work by this.
  std::size_t match_bytes_of(std::string_view node) const;

  bool has_prefix(std::string_view node) const { return !prefix || node.starts_with(*prefix); }
  /// Of the range of nodes that is to be searched. A scope can make it longer than `prefix`.
  std::string range_prefix() const;
  /// Of the parts of that range which can have selected nodes. They may overlap.
  std::vector<std::string> part_prefixes() const;

  /// A node can be selected only with one of these. Empty if there is no such list.
  std::span<const Label> needs_one_of() const;

  /// Whether it lists no nodes, but the labels or the scope say which it can have.
  bool has_known_nodes() const;

  /// For such a selection: up to `most` of the nodes that have selected times, in storage order or
  /// against it. They need not have reports.
  Nodes known_nodes(std::optional<std::string_view> past, Order order, std::size_t most,
                    JobContext& job) const;
  /// All of those, if it is such a selection and they are no more than a request could list.
  std::optional<Nodes> few_known_nodes(JobContext& job) const;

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
    if (selection_.is_narrowed()) return contains(times_of(node), time);
    const auto& [from, to] = std::tie(selection_.from, selection_.to);
    return (!from || *from <= time) && (!to || time < *to) && selection_.has_prefix(node);
  }

  /// Whether it can be selected at any time.
  bool passes(std::string_view node) {
    return selection_.is_narrowed() ? !times_of(node).empty() : selection_.has_prefix(node);
  }

  /// Whether a node that a request names is answered for. One that the scope hides is, as a node
  /// without reports or labels would be.
  bool answers_for(std::string_view node) {
    return passes(node) || passes_hidden(node, selection_.window());
  }

  /// Whether it has a state at this time. One that is outside the scope by then has the state that
  /// its reports within the scope give it, and no labels.
  bool has_state_at(std::string_view node, Instant time) {
    return passes(node, time) || (passes(node) && passes_hidden(node, {time, time + Duration{1}}));
  }

  /// Whether the scope, if there is one, has all of these times of the node.
  bool is_in_scope(std::string_view node, Window times);
  /// Whether it has any time of the node.
  bool is_in_scope(std::string_view node);

  /// Its selected times. They are valid until it is asked about another node.
  const Windows& times_of(std::string_view node);

private:
  void turn_to(std::string_view node);
  bool passes_hidden(std::string_view node, Window times);

  const Selection& selection_;
  LabelTable::Finder finder_;
  std::optional<std::string> node_;
  Windows times_;
  Windows times_in_scope_;
};

/// The paths to keep in a row's data. Absent to keep all of it.
using Fields = std::optional<std::vector<std::string>>;

}  // namespace riffle
