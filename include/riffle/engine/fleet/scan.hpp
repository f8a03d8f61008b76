#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/codec/merged_data.hpp"
#include "riffle/engine/fleet/table.hpp"
#include "riffle/model/node_page.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/read/read_states.hpp"

namespace riffle::engine {

/// What a request asks of the present state of some nodes.
struct FleetQuery {
  /// Reports that fail its `where` or its `match` are passed over, and so are the nodes that fail
  /// the `match` at `at`. With a `prefix`, any `nodes` are all that can pass, in storage order.
  Selection selection;
  /// Without `nodes` or `prefix`, it is about every node if this is set, and else the unnamed one.
  bool defaults_to_all = true;
  /// Absent for now.
  std::optional<Instant> at;
  NodeTests tests;
  Filter having;
  /// If given, the data is filled in from the reports up to this long before the newest.
  std::optional<Duration> lookback;
  /// The paths whose values it needs of every node that passes.
  std::vector<std::string> paths;
  /// The paths that it needs of the nodes in its reply. Absent for all.
  Fields fields = std::vector<std::string>{};
  /// A node passes even if all its reports are dated ahead, unless there is a `having`.
  bool takes_nodes_ahead = false;

  /// Whether its nodes are `Selection::named_nodes`.
  bool lists_nodes(const store::Layout& layout) const {
    return selection.nodes || (!selection.prefix && !(defaults_to_all && layout.has_nodes()));
  }
  /// Whether a fleet table has what it asks for.
  bool is_of_present() const { return !at && selection.where.empty(); }
};

/// Where a scan finds states.
struct StateSource {
  JobContext& job;
  const Limits& limits;
  const store::Collection& collection;
  /// Without one, every state is read.
  const FleetSnapshot* snapshot = nullptr;
  /// Null until it has proved to be needed.
  store::Link* link = nullptr;
  /// Offers the snapshot's table what has been read. Empty without a snapshot or a link.
  std::function<void(std::vector<NodeEntry>)> keep;

  /// Thrown where there is no link. The work is then to begin again, with one.
  struct NeedsLink : std::exception {};

  store::Link& needed_link() const {
    if (link == nullptr) throw NeedsLink{};
    return *link;
  }
};

/// Gives the nodes of a query one by one, each with its state. Listed nodes keep their order, and
/// others come in storage order, without those that the scope hides. It reads from MongoDB whatever
/// the snapshot lacks, for many nodes at once. All that it is given must outlive it.
class NodeScan {
public:
  struct Node {
    const NodeEntry* entry = nullptr;
    /// Of its newest report. Absent if it has none so far.
    std::optional<Instant> time;
    bool passes = false;
    /// Empty if the selection has no labels.
    NodeLabels labels;
  };

  NodeScan(const StateSource& source, const FleetQuery& query);

  const StateSource& source() const { return source_; }
  Instant at() const { return read_.at; }
  /// The paths that a merge must find for a row. Absent for all.
  const Fields& merged_paths() const { return merged_paths_; }

  /// Before the first node of a query without a list: leaves out this one and all before it. False
  /// if the collection can have no such node.
  bool start_past(std::string_view node);

  /// Null at the end. It is valid until the next call. `expected` is how many more nodes the caller
  /// expects to need.
  const Node* next(std::size_t expected = store::NodeStream::all);

  /// What one of the query's `paths` leads to in the last node, which has passed. Null if nothing.
  const bson::Element* value(std::size_t path) const {
    return node_.time ? values_.find(path_numbers_[path]) : nullptr;
  }

  /// Reads what some entries that it has given still lack for a merge of the query's `fields`.
  void complete_merges(std::span<NodeEntry* const> entries);

private:
  enum class Verdict : std::uint8_t {
    fails,
    passes,
    needs_restricting,
    needs_newest,
    needs_newest_selected,
    needs_earlier
  };

  Verdict judge(std::size_t place);
  Verdict judge(const NodeEntry& entry);
  bool needs_restricting(const store::NodeState& state);
  store::NodeState restricted(const store::NodeState& state);
  Verdict judge_data(const store::NodeState& state, store::NodeState::Iterator newest);
  bool take_batch(std::size_t expected);
  void add_unread(std::string_view node);
  void read_ahead(std::size_t expected);
  void read_newest(std::span<const std::size_t> places, bool is_restricted);
  void read_earlier(std::span<NodeEntry* const> entries,
                    std::function<bool(const store::NodeState&)> is_enough);

  const StateSource& source_;
  const FleetQuery& query_;
  const Shape& shape_;
  bool is_listed_;
  /// The part of the selection that is left to test, spelt as rows have it.
  Selection range_;
  Selector selector_{range_};
  LabelTable::Finder labels_{query_.selection.labels.get()};
  Clock::time_point trusted_from_;
  std::optional<codec::Predicate> where_;
  store::StateRead read_;
  codec::Predicate having_;
  /// Those of `having`, and then the query's other `paths`.
  codec::MergedValues values_;
  std::vector<std::size_t> path_numbers_;
  Fields merged_paths_;

  // What is still to be taken into a batch.
  bool has_taken_list_ = false;
  std::size_t listed_passed_ = 0;
  std::span<const std::span<const NodeEntry>> runs_;
  std::span<const NodeEntry> run_;
  std::optional<store::NodeStream> stream_;

  boost::container::small_vector<const NodeEntry*, 1> batch_;
  /// The entries of the batch that are not the snapshot's, at the same places.
  std::vector<std::optional<NodeEntry>> own_;
  std::size_t next_ = 0;
  Node node_;
};

/// Gives `add` each node that a page looks at, whether or not it passes. `add` returns false if the
/// page must end with that node. A page also stops short where it has read many nodes that do not
/// pass, or used half its time.
NodePageEnd page_nodes(NodeScan& scan, const NodePageRequest& page,
                       const std::function<bool(const NodeScan::Node&)>& add);

}  // namespace riffle::engine
