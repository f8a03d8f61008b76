#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// Says whether it is still cheaper to read through the documents of many nodes than to seek each
/// node. Each node that is met earns what its seek would have cost, and each document that is read
/// in vain spends some of that.
class ReadThroughCredit {
public:
  /// A seek costs MongoDB as much as so many small documents do.
  ReadThroughCredit(std::int64_t documents_in_seek, std::int64_t at_first)
      : documents_in_seek_(documents_in_seek), documents_(at_first) {}

  void note_node() { documents_ = std::min(documents_ + documents_in_seek_, most_documents); }
  void note_unwanted(bson::View document) {
    documents_ -= 1 + std::ssize(document.bytes()) / small_document_bytes;
  }
  /// How many more may be read in vain.
  std::size_t documents() const { return std::max<std::int64_t>(documents_, 0); }

private:
  static constexpr std::int64_t most_documents = 20'000;
  static constexpr std::int64_t small_document_bytes = 512;

  std::int64_t documents_in_seek_;
  std::int64_t documents_;
};

/// Finds the nodes of a collection in storage order. It examines at most some dozen entries of
/// each, however many reports they have. A node may have nothing but misfits.
class NodeFinder {
public:
  /// Every node that begins with `prefix` is found. Some others may be too.
  NodeFinder(const ReadContext& context, std::string_view prefix);
  /// Likewise for a selection's prefix. If it `has_known_nodes`, it gives just those,
  /// which need have no documents. It must be resolved, and outlive the finder.
  NodeFinder(const ReadContext& context, const Selection& selection);

  /// Leaves out this node and all before it. False if the collection can have no such node.
  bool start_past(std::string_view node);

  /// The index entry of the first document of each of some more nodes. Empty at the end. `expected`
  /// is how many nodes the caller expects to need in all, and no more are returned.
  std::vector<OwnedRow> next(std::size_t expected);

  /// Where the nodes lie that it has not yet passed.
  const KeyRange& rest() const { return rest_; }

private:
  std::vector<OwnedRow> next_known(std::size_t expected);
  /// What it has not yet passed of the first part. Nothing if that is empty.
  std::optional<KeyRange> rest_of_part() const;

  const ReadContext& context_;
  /// Null unless the selection knows its nodes.
  const Selection* known_ = nullptr;
  std::optional<std::string> past_;
  KeyRange whole_;
  KeyRange rest_;
  /// Those of the whole that are still to be searched, in order of travel.
  std::deque<KeyRange> parts_;
  /// The most to look for at once. It grows, because looking for nodes that are not there costs
  /// too.
  std::size_t most_;
  std::size_t found_ = 0;
  std::optional<SideCall<std::vector<OwnedRow>>> prefetch_;
};

/// The nodes of some documents that MongoDB picks at random, by their sort keys. It may give none.
std::map<std::string, std::string> sample_nodes(Link& link, const Collection& collection,
                                                std::int32_t documents);

/// Some nodes that follow one another in a `NodeStream`.
struct NodeBatch {
  /// Those that are selected, and listed ones that the scope hides. There may be none.
  Nodes nodes;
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

  /// Nodes that are neither listed nor known come from `source`, or else the reports. Throws as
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
  bool is_listed() const { return selection_.nodes || !context_.layout().has_nodes(); }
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

}  // namespace riffle::store
