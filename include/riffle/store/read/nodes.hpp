#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// Finds the nodes of a collection in storage order. It examines a few entries of each, however
/// many reports they have. A node may have nothing but misfits.
class NodeFinder {
public:
  /// Every node that begins with `prefix` is found. Some others may be too.
  NodeFinder(const ReadContext& context, std::string_view prefix);

  /// Leaves out this node and all before it. False if the collection can have no such node.
  bool start_past(std::string_view node);

  /// The index entry of the first document of each of some more nodes. Empty at the end. `expected`
  /// is how many nodes the caller expects to need in all, and no more are returned.
  std::vector<OwnedRow> next(std::size_t expected);

private:
  const ReadContext& context_;
  KeyRange whole_;
  KeyRange rest_;
  /// The most to look for at once. It grows, because looking for nodes that are not there costs
  /// too.
  std::size_t most_;
  std::optional<SideCall<std::vector<OwnedRow>>> prefetch_;
};

/// Some nodes that follow one another in a `NodeStream`.
struct NodeBatch {
  /// Those that are selected. There may be none.
  Nodes nodes;
  /// Their selected times, node by node.
  std::vector<NodeWindow> spans;
  /// Every node that the stream has passed, selected or not. One that was found among the reports
  /// has the time of its first.
  std::vector<Location> passed;
};

/// The nodes of a selection, a batch at a time. Listed nodes keep their order, and others come in
/// storage order. A collection without a node field has the unnamed node.
class NodeStream {
public:
  /// Gives some of the nodes that follow one in storage order, or the first. Empty at the end.
  using Source = std::function<Nodes(const std::optional<std::string>& after)>;

  static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

  /// Nodes that are not listed come from `source`, or without that from the reports. Throws as
  /// `Selection::resolved` does.
  NodeStream(Link& link, const Collection& collection, const Selection& selection = {},
             Source source = {});
  NodeStream(const NodeStream&) = delete;
  NodeStream& operator=(const NodeStream&) = delete;

  /// Resolved.
  const Selection& selection() const { return selection_; }

  /// Before the first batch of a selection without a list: leaves out this node and all before it.
  /// False if the collection can have no such node.
  bool start_past(std::string_view node);

  // Both return null at the end, and the batch is valid until the next call. `expected` is how many
  // more nodes the caller expects to need, and no more are looked for ahead.

  /// As many as one round of looking finds, up to `expected`.
  const NodeBatch* next(std::size_t expected = all);
  /// Passes `count` nodes, or all that are left.
  const NodeBatch* next_group(std::size_t count, std::size_t expected = all);

private:
  bool find_more(std::size_t expected);
  const NodeBatch* take(std::size_t most);

  ReadContext context_;
  Selection selection_;
  /// Neither is there if all the nodes are known from the start.
  std::optional<NodeFinder> finder_;
  Source source_;
  /// The last node that `source_` gave.
  std::optional<std::string> after_;
  std::deque<Location> found_;
  NodeBatch batch_;
};

/// Asks for a page of a selection's nodes, in storage order.
struct NodePageRequest {
  std::optional<std::string> after;
  std::size_t limit = 0;
};

struct NodePageEnd {
  /// The last node looked at, listed or not.
  std::optional<std::string> last;
  bool has_next = false;
};

/// What a page of nodes is filled by.
class NodeLister {
public:
  virtual ~NodeLister() = default;

  /// Looks at some more nodes, in place of the last ones.
  virtual void look_at(const NodeBatch& batch) = 0;
  /// Whether the one with this number among them belongs on a page.
  virtual bool is_listed(std::size_t number) const = 0;
  /// Puts it on the page. False if the page has no room for it.
  virtual bool try_add(std::size_t number) = 0;
};

/// A page stops short where it has looked at many nodes that it does not list, or used half its
/// time.
NodePageEnd page_nodes(Link& link, const Collection& collection, const Selection& selection,
                       const NodePageRequest& page, NodeLister& lister);

struct NodeQuery {
  Selection selection;
  NodePageRequest page;
  std::optional<Instant> silent_since;
  Instant now;
};

struct NodePage {
  struct Entry {
    std::string node;
    /// Absent if all of the node's reports lie in the future.
    std::optional<Instant> latest;
  };

  std::vector<Entry> entries;
  NodePageEnd end;
  /// The nodes that it has looked at and that have reports, listed or not.
  std::set<std::string> with_reports;
  std::optional<std::string> warning;
};

NodePage list_nodes(Link& link, const Collection& collection, const NodeQuery& query);

}  // namespace riffle::store
