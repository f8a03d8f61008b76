#include "riffle/store/read/nodes.hpp"

#include <algorithm>
#include <utility>

#include "riffle/codec/bson_view.hpp"
#include "store/storage/archive/archive.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t nodes_at_first = 4;
constexpr std::size_t nodes_at_most = 125;
constexpr std::size_t known_nodes_at_most = 1'000;

/// What one round of looking is for.
struct NodeRound {
  std::size_t nodes;
  /// Nodes with no more documents than this are read through, and others are sought.
  std::size_t few_documents;
};

/// A seek examines less than reading dozens of documents does, but takes longer. So it reads
/// through that many only in a search that has had about a second's worth of seeks.
NodeRound round_for(const Collection& collection, std::size_t nodes, std::size_t found_before) {
  constexpr std::size_t nodes_in_second = 4'000;
  constexpr std::size_t least = 4;
  constexpr std::size_t bytes_like_seek = 32 * kibibyte;
  if (found_before < nodes_in_second) return {nodes, least};
  return {nodes, std::max(least, std::min(nodes / 2, bytes_like_seek / collection.sizes->mean()))};
}

struct Found {
  std::vector<OwnedRow> nodes;
  bool is_at_end = false;
};

/// Reads documents in order for as long as every few of them give a new node. It always reads as
/// far as the first node, however many misfits lie before that.
Found read_through(const ReadContext& context, const KeyRange& range, NodeRound round) {
  RangeReader reader{context, range};
  const auto [count, few_documents] = round;
  std::vector<OwnedRow> nodes;
  for (std::size_t read = 0; nodes.size() < count; ++read) {
    if (!nodes.empty() && read > few_documents * nodes.size()) break;
    // The first batch shows whether the nodes are so small, and the second is for all the rest.
    const auto rows =
        nodes.empty() ? std::max(read, count > 1 ? few_documents + 1 : 1)
                      : std::min(read / nodes.size() + 1, few_documents) * (count - nodes.size());
    if (!reader.advance({rows, mebibyte})) return {std::move(nodes), true};
    const auto& [document, location, is_placeholder, json] = reader.row();
    if (location.has_place() && (nodes.empty() || location.node != nodes.back().location.node)) {
      nodes.push_back({range.index->key_of(document), location});
    }
  }
  return {std::move(nodes)};
}

/// Up to the round's nodes from the start of `rest`, which is the end of `whole`. The collection is
/// read without an archive.
std::vector<OwnedRow> seek_nodes(const ReadContext& context, const KeyRange& whole,
                                 const KeyRange& rest, NodeRound round) {
  // It costs a read to find out whether the nodes are small, so that is done only for many.
  const auto count = round.nodes;
  auto [nodes, is_at_end] =
      read_through(context, rest, {count > nodes_at_first ? count : 1, round.few_documents});
  if (is_at_end) return std::move(nodes);
  const auto& layout = context.layout();
  auto entries = context.collection.storage().following_nodes(
      *context.link, context.collection, whole, context.order, nodes.back().document,
      count - nodes.size());
  context.link->job().note_round_trips(entries.size());
  for (auto& entry : entries) {
    auto location = layout.locate(entry);
    nodes.push_back({std::move(entry), std::move(location)});
  }
  return std::move(nodes);
}

/// The entry of each is that of the start of its first day.
std::vector<OwnedRow> seek_archived_nodes(const ReadContext& context, const Archive& archive,
                                          const KeyRange& whole, const KeyRange& rest,
                                          NodeRound round) {
  auto days = archive.days_of(rest);
  // It begins and ends between nodes, so a day at its very end is of a node that lies beyond.
  days.high = ArchivePlace::of(context.layout(), rest.high).entry();
  auto nodes =
      seek_nodes({context.link, archive.days, context.order}, archive.days_of(whole), days, round);
  for (auto& [entry, location] : nodes)
    entry = context.layout().range_for({location.node, {.from = location.time}}).value().low;
  return nodes;
}

/// The first of the nodes that two searches have found. One that has found any may have more.
std::vector<OwnedRow> first_of_both(const ReadContext& context, std::vector<OwnedRow> nodes,
                                    std::vector<OwnedRow> others, std::size_t count) {
  if (nodes.empty() || others.empty()) return std::move(nodes.empty() ? others : nodes);
  const auto key_of = [&](const OwnedRow& row) {
    return context.layout().sort_key(row.location.node);
  };
  const auto precedes = [&](const OwnedRow& a, const OwnedRow& b) {
    return context.order == Order::asc ? key_of(a) < key_of(b) : key_of(a) > key_of(b);
  };
  const auto last = std::min(nodes.back(), others.back(), precedes);
  std::vector<OwnedRow> both;
  std::ranges::set_union(others, nodes, std::back_inserter(both), precedes);
  both.erase(std::ranges::upper_bound(both, last, precedes), both.end());
  both.resize(std::min(both.size(), count));
  return both;
}

std::vector<OwnedRow> find_nodes(const ReadContext& context, const KeyRange& whole,
                                 const KeyRange& rest, NodeRound round) {
  std::vector<OwnedRow> nodes;
  with_archive(*context.link, context.collection, [&](const Archive* archive) {
    std::vector<OwnedRow> archived;
    read_in_order(
        context.collection, archive,
        [&](const Collection& collection) {
          const auto documents = collection.documents_alone();
          nodes = seek_nodes({context.link, documents, context.order}, whole, rest, round);
        },
        [&] { archived = seek_archived_nodes(context, *archive, whole, rest, round); });
    nodes = first_of_both(context, std::move(nodes), std::move(archived), round.nodes);
  });
  return nodes;
}

bool is_below(const bson::Document& a, const bson::Document& b) {
  return std::is_lt(compare(a.view(), b.view()));
}

}  // namespace

NodeFinder::NodeFinder(const ReadContext& context, std::string_view prefix)
    : context_(context),
      whole_(context.layout().range_of_nodes(prefix)),
      rest_(whole_),
      parts_{whole_},
      most_(nodes_at_first) {}

NodeFinder::NodeFinder(const ReadContext& context, const Selection& selection)
    : NodeFinder(context, selection.range_prefix()) {
  if (selection.has_known_nodes()) known_ = &selection;
  if (!selection.scope) return;
  parts_.clear();
  for (const auto& prefix : selection.part_prefixes())
    parts_.push_back(context.layout().range_of_nodes(prefix));
  std::ranges::sort(parts_, [&context](const KeyRange& a, const KeyRange& b) {
    return context.order == Order::asc ? is_below(a.low, b.low) : is_below(b.high, a.high);
  });
}

std::optional<KeyRange> NodeFinder::rest_of_part() const {
  auto rest = rest_;
  const auto& part = parts_.front();
  if (is_below(rest.low, part.low)) rest.low = part.low;
  if (is_below(part.high, rest.high)) rest.high = part.high;
  return is_below(rest.low, rest.high) ? std::optional{std::move(rest)} : std::nullopt;
}

bool NodeFinder::start_past(std::string_view node) {
  auto own = context_.layout().range_of(node, {});
  if (!own) return false;
  past_ = own->node;
  if (context_.order == Order::desc) {
    rest_.high = std::move(own->low);
  } else if (!is_below(own->high, whole_.low)) {
    rest_.low = std::move(own->high);
  }
  return true;
}

/// The entry of each is the lowest that it can have.
std::vector<OwnedRow> NodeFinder::next_known(std::size_t expected) {
  const auto count = std::clamp<std::size_t>(expected, 1, known_nodes_at_most);
  std::vector<OwnedRow> entries;
  while (entries.empty()) {
    const auto nodes = known_->known_nodes(past_, context_.order, count, context_.link->job());
    if (nodes.empty()) return entries;
    past_ = nodes.back();
    for (const auto& node : nodes) {
      if (auto own = context_.layout().range_of(node, {}))
        entries.push_back({std::move(own->low), {node}});
    }
  }
  start_past(entries.back().location.node);
  return entries;
}

std::vector<OwnedRow> NodeFinder::next(std::size_t expected) {
  if (known_ != nullptr) return next_known(expected);
  const auto count = std::clamp<std::size_t>(expected, 1, most_);
  auto call = std::exchange(prefetch_, std::nullopt);
  std::vector<OwnedRow> nodes;
  while (nodes.empty()) {
    if (parts_.empty()) return nodes;
    if (call) {
      nodes = std::exchange(call, std::nullopt)->get(context_.link->job());
    } else if (const auto rest = rest_of_part()) {
      nodes = find_nodes(context_, parts_.front(), *rest,
                         round_for(context_.collection, count, found_));
    }
    if (nodes.empty()) parts_.pop_front();
  }
  if (nodes.size() > expected) nodes.resize(count);
  start_past(nodes.back().location.node);

  found_ += nodes.size();
  most_ = std::clamp(4 * nodes.size(), nodes_at_first, nodes_at_most);
  if (auto left = rest_of_part(); left && most_ == nodes_at_most && expected > nodes.size()) {
    prefetch_ = SideCall<std::vector<OwnedRow>>::try_start(
        *context_.link,
        [collection = context_.collection, order = context_.order, whole = parts_.front(),
         rest = std::move(*left),
         more = round_for(context_.collection, std::min(most_, expected - nodes.size()), found_)](
            Link& link) { return find_nodes({&link, collection, order}, whole, rest, more); });
  }
  return nodes;
}

std::map<std::string, std::string> sample_nodes(Link& link, const Collection& collection,
                                                std::int32_t documents) try {
  using bson::object;
  const auto& layout = *collection.layout;
  std::map<std::string, std::string> nodes;
  // MongoDB would read all of a view.
  if (!collection.listing.is_ordinary() && !collection.listing.series) return nodes;
  const auto add = [&](bson::View entry) {
    auto location = layout.locate(entry);
    if (auto key = location.fits() ? layout.sort_key(location.node) : std::nullopt)
      nodes.emplace(std::move(*key), std::move(location.node));
    return true;
  };
  link.aggregate(collection.name(),
                 bson::array(object("$sample", object("size", documents)),
                             object("$project", layout.index().pattern())),
                 {}, layout.flattening(add));
  return nodes;
} catch (const MongoError& error) {
  // MongoDB gives up if it picks the same document too often.
  if (error.retry()) throw;
  return {};
}

NodeStream::NodeStream(Link& link, const Collection& collection, const Selection& selection,
                       Source source)
    : context_{&link, collection, Order::asc},
      selection_(selection.resolved(collection.layout->shape())) {
  if (is_listed()) {
    for (const auto& node : selection_.named_nodes()) found_.push_back({node});
  } else if (source && !selection_.has_known_nodes()) {
    source_ = std::move(source);
  } else {
    finder_.emplace(context_, selection_);
  }
}

bool NodeStream::start_past(std::string_view node) {
  found_.clear();
  after_ = node;
  return !finder_ || finder_->start_past(node);
}

const NodeBatch* NodeStream::next(std::size_t expected) {
  if (found_.empty()) find_more(expected);
  return take(expected);
}

const NodeBatch* NodeStream::next_group(std::size_t count, std::size_t expected) {
  while (found_.size() < count && find_more(std::max(count, expected) - found_.size())) continue;
  return take(count);
}

bool NodeStream::find_more(std::size_t expected) {
  const auto known = found_.size();
  if (finder_) {
    // Whoever takes a batch may hold a report of each of its nodes.
    const auto fitting = DocumentSizes::reply_bytes / context_.collection.sizes->mean() + 1;
    for (auto& entry : finder_->next(std::min(expected, fitting)))
      found_.push_back(std::move(entry.location));
  } else if (source_) {
    for (auto& node : source_(after_)) found_.push_back({std::move(node)});
    if (found_.size() > known) after_ = found_.back().node;
  }
  if (found_.size() > known) return true;
  finder_.reset();
  source_ = nullptr;
  return false;
}

const NodeBatch* NodeStream::take(std::size_t most) {
  batch_ = {};
  Selector selector{selection_};
  for (; !found_.empty() && batch_.passed.size() < most; found_.pop_front()) {
    const auto& node = batch_.passed.emplace_back(std::move(found_.front())).node;
    if (is_listed() ? selector.answers_for(node) : selector.passes(node))
      batch_.nodes.push_back(node);
  }
  return batch_.passed.empty() ? nullptr : &batch_;
}

}  // namespace riffle::store
