#include "riffle/store/read/row_source.hpp"

#include <deque>
#include <optional>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "riffle/store/read/nodes.hpp"
#include "store/read/listed_nodes.hpp"

namespace riffle::store {
namespace {

/// A group has at most so many times the nodes of the one before it.
constexpr std::size_t group_growth = 8;

constexpr std::size_t first_straight_batch = 4;
/// To find a node and seek its window costs as much as to read so many documents.
constexpr std::int64_t documents_in_two_seeks = 200;
/// The first node gets less than that, so that a small request stays small.
constexpr std::int64_t first_documents_in_vain = 16;
/// So many nodes are sought before reading through is tried again. Each time that fails at once,
/// the number is multiplied by this.
constexpr std::size_t nodes_between_tries = 32;

/// Where the nodes are known, so many are sought before it is tried for the first time.
constexpr std::size_t known_nodes_sought_first = 1'024;

/// One node's documents in a window, then the next node's. The first batches of many nodes are
/// fetched together, sized by what the nodes before them had.
class NodeByNode final : public RowSource {
public:
  /// Each of these in turn. The list must outlive it.
  NodeByNode(const ReadContext& context, std::span<const NodeWindow> ranges)
      : context_(context), listed_(ranges) {}

  /// The selected documents of `most_nodes` nodes in storage order: the first, or else those that
  /// follow the rest of a node. For one that has no such document, it gives a placeholder.
  NodeByNode(const ReadContext& context, const Selection& selection,
             const std::optional<WithinNode>& start, std::size_t most_nodes)
      : context_(context),
        selector_(std::in_place, selection),
        finder_(std::in_place, context, selection),
        are_nodes_known_(selection.has_known_nodes()),
        nodes_left_(most_nodes) {
    if (!start) return;
    finder_->start_past(start->node);
    add_node(*start);
  }

  /// At its end: what is still to be read, if it has stopped at `most_nodes`.
  std::optional<KeyRange> rest() const {
    return nodes_left_ == 0 ? std::optional{finder_->rest()} : std::nullopt;
  }

  const Row* next(const Demand& demand) override;
  std::size_t bytes() const override;

private:
  struct Input {
    std::optional<RangeReader> reader;
    std::optional<OwnedRow> placeholder;
    std::size_t given = 0;
  };

  /// What a group of nodes has given.
  struct Yield {
    std::size_t nodes = 0;
    std::size_t rows = 0;
    std::size_t most_of_a_node = 0;
  };

  std::optional<RangeReader> reader_for(const NodeWindow& times) const;
  void add_node(const WithinNode& start, std::optional<OwnedRow> placeholder = {});
  void open_group(const Demand& demand);
  void add_inputs(std::size_t expected);

  const ReadContext& context_;
  /// Those that are not yet among the inputs.
  std::span<const NodeWindow> listed_;
  /// Where the nodes are not listed.
  std::optional<Selector> selector_;
  std::optional<NodeFinder> finder_;
  /// It then costs nothing to look for more of them.
  bool are_nodes_known_ = false;
  std::size_t nodes_left_ = 0;

  std::deque<Input> inputs_;
  /// Those of nodes that have been found, for later groups. A `match` may give one node many.
  std::deque<Input> waiting_;
  Yield yield_;
  Row placeholder_;
};

const Row* NodeByNode::next(const Demand& demand) {
  while (true) {
    if (inputs_.empty()) open_group(demand);
    if (inputs_.empty()) return nullptr;
    auto& [reader, placeholder, given] = inputs_.front();
    if (reader && reader->advance(demand.of_one_range())) {
      if (demand.goes_on) reader->prefetch(demand.of_one_range());
      ++given;
      return &reader->row();
    }
    if (given == 0 && placeholder && !placeholder_.is_placeholder) {
      placeholder_ = {placeholder->document, placeholder->location, true};
      return &placeholder_;
    }
    placeholder_ = {};
    yield_ = {yield_.nodes + 1, yield_.rows + given, std::max(yield_.most_of_a_node, given)};
    inputs_.pop_front();
  }
}

std::size_t NodeByNode::bytes() const {
  std::size_t bytes = (inputs_.size() + waiting_.size()) * sizeof(Input);
  for (const auto& input : inputs_) bytes += input.reader ? input.reader->bytes() : 0;
  return bytes;
}

std::optional<RangeReader> NodeByNode::reader_for(const NodeWindow& times) const {
  auto range = context_.layout().range_for(times);
  if (!range) return std::nullopt;
  return RangeReader{context_, std::move(*range)};
}

/// A group is as many nodes as are likely to meet the demand, and to fit in memory.
void NodeByNode::open_group(const Demand& demand) {
  const auto last = std::exchange(yield_, {});
  const auto rows = std::min(demand.rows, 2 * last.most_of_a_node + 2);
  const auto likely_needed = demand.rows / (last.rows + 1) + 1;
  const auto fitting = demand.bytes / (rows * context_.collection.sizes->mean()) + 1;
  const auto growth = are_nodes_known_ ? likely_needed : std::min(likely_needed, group_growth);
  add_inputs(std::min(last.nodes * std::min(growth, fitting) + 1, fitting));
  if (inputs_.size() < 2) return;

  std::vector<RangeReader*> readers;
  for (auto& input : inputs_) {
    if (input.reader) readers.push_back(&*input.reader);
  }
  const BatchSize size{rows, std::min(demand.bytes / inputs_.size(), DocumentSizes::reply_bytes),
                       rows < demand.rows};
  fetch_many(
      context_, readers.size(), [&](std::size_t i) { return readers[i]->next_read(size); },
      [&](std::size_t i, Batch batch) {
        // An oversized batch is fetched again when its turn comes.
        if (!is_oversized(batch, size)) readers[i]->accept(std::move(batch));
      });
}

void NodeByNode::add_inputs(std::size_t expected) {
  if (!finder_) {
    const auto group = listed_.first(std::min(expected, listed_.size()));
    for (const auto& times : group) inputs_.push_back({reader_for(times)});
    listed_ = listed_.subspan(group.size());
    return;
  }
  if (waiting_.empty() && nodes_left_ > 0) {
    for (auto& entry : finder_->next(std::min(expected, nodes_left_))) {
      --nodes_left_;
      const WithinNode start{entry.location.node};
      add_node(start, std::move(entry));
    }
  }
  for (; !waiting_.empty() && inputs_.size() < expected; waiting_.pop_front())
    inputs_.push_back(std::move(waiting_.front()));
}

/// A placeholder stands for the whole node, so one with several spans of time gets none.
void NodeByNode::add_node(const WithinNode& start, std::optional<OwnedRow> placeholder) {
  std::vector<RangeReader> readers;
  add_readers(readers, context_, *selector_, start);
  for (auto& reader : readers) waiting_.push_back({std::move(reader)});
  if (!placeholder || readers.size() > 1) return;
  if (readers.empty()) waiting_.emplace_back();
  waiting_.back().placeholder = std::move(placeholder);
}

/// A selection's documents in storage order. It reads straight through nodes that have few other
/// documents. Where they have many, it seeks from node to node for a while.
class StorageOrder final : public RowSource {
public:
  /// The reader is for the range of the selection's nodes.
  StorageOrder(const ReadContext& context, const Selection& selection, RangeReader reader)
      : context_(context), selection_(selection), reader_(std::move(reader)) {}

  /// Before the first document: makes it begin by seeking, here or with the first node.
  void seek_first(const std::optional<WithinNode>& start) {
    nodes_to_seek_ = known_nodes_sought_first;
    seeking_.emplace(context_, selection_, start, nodes_to_seek_);
  }

  const Row* next(const Demand& demand) override {
    if (!seeking_ && is_on_unwanted_ && credit_.documents() == 0 && reader_.needs_fetch())
      seek_from(reader_.row().location);
    if (seeking_) {
      if (const auto* row = seeking_->next(demand)) return row;
      auto rest = seeking_->rest();
      if (!rest) return nullptr;
      read_through(std::move(*rest));
    }
    auto size = demand.of_one_range();
    const auto safe_rows = std::max(wanted_in_a_row_, credit_.documents() / 2);
    size.rows = std::min(size.rows, std::max(safe_rows, first_straight_batch));
    size.archived_bytes = 0;
    if (!reader_.advance(size)) return nullptr;
    if (demand.goes_on && safe_rows > documents_in_two_seeks) reader_.prefetch(size);
    note(reader_.row());
    return &reader_.row();
  }

  std::size_t bytes() const override {
    return reader_.bytes() + (seeking_ ? seeking_->bytes() : 0);
  }

private:
  // A misfit says nothing of where the wanted documents are.
  void note(const Row& row) {
    const auto& location = row.location;
    is_on_unwanted_ = location.fits() && !selector_.passes(location.node, location.time);
    wanted_in_a_row_ = is_on_unwanted_ ? 0 : wanted_in_a_row_ + 1;
    if (is_on_unwanted_) credit_.note_unwanted(row.document);
    if (!location.fits() || location.node == node_) return;
    const bool would_be_sought = selection_.has_known_nodes()
                                     ? selector_.passes(location.node)
                                     : selector_.is_in_scope(location.node);
    if (would_be_sought && nodes_read_through_++ > 0) credit_.note_node();
    node_ = location.node;
  }

  void seek_from(const Location& location) {
    const auto left = context_.order == Order::asc ? Window{.from = location.time + Duration{1}}
                                                   : Window{.to = location.time};
    if (nodes_read_through_ > nodes_between_tries) nodes_to_seek_ = 1;
    nodes_to_seek_ *= nodes_between_tries;
    seeking_.emplace(context_, selection_, WithinNode{location.node, left}, nodes_to_seek_);
  }

  void read_through(KeyRange rest) {
    reader_ = {context_, std::move(rest)};
    seeking_.reset();
    credit_ = {documents_in_two_seeks, documents_in_two_seeks};
    nodes_read_through_ = 0;
    is_on_unwanted_ = false;
  }

  const ReadContext& context_;
  const Selection& selection_;
  Selector selector_{selection_};
  RangeReader reader_;
  ReadThroughCredit credit_{documents_in_two_seeks, first_documents_in_vain};
  std::string node_;
  /// Since it last sought.
  std::size_t nodes_read_through_ = 0;
  std::size_t wanted_in_a_row_ = 0;
  bool is_on_unwanted_ = false;
  std::size_t nodes_to_seek_ = 1;
  std::optional<NodeByNode> seeking_;
};

class Opener {
public:
  Opener(const ReadContext& context, const Selection& selection, const Start& start)
      : context_(context), selection_(selection), window_(selection.window()), start_(start) {
    if (const auto* past = std::get_if<Past>(&start)) {
      check_suits(past->position);
      place_.emplace(past->position.place);
      location_ = layout().locate(*place_);
    }
  }

  std::unique_ptr<RowSource> open() const {
    if (selection_.nodes) return open_nodes();
    if (selection_.scope && !layout().has_nodes()) return merge_by_time(context_, {});
    if (!selection_.prefix && layout().range_of_all({}).by_time) return open_all_by_time();
    return open_in_storage_order();
  }

private:
  const Layout& layout() const { return context_.layout(); }
  bool is_ascending() const { return context_.order == Order::asc; }

  void check_suits(const Position& position) const {
    if (position.signature == signature_for(context_.collection, selection_) &&
        bson::View::is_valid(position.place)) {
      return;
    }
    throw Error{
        Code::bad_bookmark,
        "the bookmark is from another collection, or another kind of order: one from a walk "
        "with node or nodes does not suit a walk without, and one from a walk with prefix "
        "suits only the same prefix"};
  }

  std::unique_ptr<RowSource> open_nodes() const {
    std::vector<std::string_view> nodes{selection_.nodes->begin(), selection_.nodes->end()};
    std::ranges::sort(nodes);
    if (!is_ascending()) std::ranges::reverse(nodes);
    std::vector<WithinNode> starts;
    starts.reserve(nodes.size());
    for (const auto node : nodes) starts.push_back(start_in(node));
    return open_by_time(context_, selection_, std::move(starts));
  }

  std::unique_ptr<RowSource> open_all_by_time() const {
    const auto window = window_left(std::nullopt);
    if (window.empty()) return merge_by_time(context_, {});
    RangeReader reader{context_, layout().range_of_all(window)};
    if (place_ && window_.contains(location_.time)) reader.start_past(*place_);
    return open_range(std::move(reader));
  }

  std::unique_ptr<RowSource> open_in_storage_order() const {
    if (std::holds_alternative<FromTime>(start_)) {
      throw bad_field("at", "can be a time only where the selection has node or nodes");
    }
    if (window_.empty()) return merge_by_time(context_, {});
    const auto prefix = selection_.range_prefix();
    auto range = layout().range_of_nodes(prefix);
    auto side = std::weak_ordering::equivalent;
    if (place_ && prefix != selection_.prefix.value_or("")) side = side_of_start(range);
    if (std::is_gt(side)) return merge_by_time(context_, {});
    const bool has_start = place_ && std::is_eq(side);
    RangeReader reader{context_, std::move(range)};
    if (has_start) reader.start_past(*place_);
    // Integers that begin with the same digits do not lie together.
    const bool has_other_nodes = !prefix.empty() && layout().shape().node_type == NodeType::integer;
    if (window_ == Window{} && !has_other_nodes && !selection_.is_narrowed()) {
      return open_range(std::move(reader));
    }
    auto source = std::make_unique<StorageOrder>(context_, selection_, std::move(reader));
    if (selection_.has_known_nodes() && (!has_start || location_.has_place()))
      source->seek_first(has_start ? std::optional{start_in(location_.node)} : std::nullopt);
    return source;
  }

  /// Whether the start lies before the range in the order of travel, within it, or after it. The
  /// range of a scope can leave out a bookmark that was made under another.
  std::weak_ordering side_of_start(const KeyRange& range) const {
    const auto key = range.index->key_of(*place_);
    const bool is_below = std::is_lt(compare(key.view(), range.low.view()));
    if (!is_below && std::is_lt(compare(key.view(), range.high.view())))
      return std::weak_ordering::equivalent;
    return is_below == is_ascending() ? std::weak_ordering::less : std::weak_ordering::greater;
  }

  WithinNode start_in(std::string_view node) const {
    const bool has_place = place_ && location_.node == node && window_.contains(location_.time);
    return {std::string{node}, window_left(node), has_place ? place_ : std::nullopt};
  }

  /// The times that are left for `node` from the start on.
  Window window_left(std::optional<std::string_view> node) const {
    Instant cut;
    if (const auto* from = std::get_if<FromTime>(&start_)) {
      cut = from->time;
    } else if (place_) {
      // Rows of one instant are in order of node, so some nodes have theirs still to come.
      const bool is_instant_left =
          !node || (is_ascending() ? *node >= location_.node : *node <= location_.node);
      const bool cuts_before_instant = is_ascending() ? is_instant_left : !is_instant_left;
      cut = cuts_before_instant ? location_.time : location_.time + Duration{1};
    } else {
      return window_;
    }
    return window_.within(is_ascending() ? Window{.from = cut} : Window{.to = cut});
  }

  const ReadContext& context_;
  const Selection& selection_;
  Window window_;
  const Start& start_;
  /// Of the document that the start is past, if it is.
  std::optional<bson::View> place_;
  Location location_;
};

}  // namespace

std::unique_ptr<RowSource> open_source(const ReadContext& context, const Selection& selection,
                                       const Start& start) {
  return Opener{context, selection, start}.open();
}

std::uint32_t signature_for(const Collection& collection, const Selection& selection) {
  std::string order = selection.nodes ? "time" : "storage";
  if (selection.prefix) order = "prefix " + *selection.prefix;
  return signature_of(
      fmt::format("{}\n{}\n{}", collection.name(), collection.layout->shape().identity(), order));
}

std::unique_ptr<RowSource> open_ranges(const ReadContext& context,
                                       std::span<const NodeWindow> ranges) {
  return std::make_unique<NodeByNode>(context, ranges);
}

}  // namespace riffle::store
