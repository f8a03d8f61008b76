#include "riffle/store/read/nodes.hpp"

#include <algorithm>
#include <utility>

#include "riffle/codec/bson_view.hpp"
#include "riffle/store/read/search.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t unlisted_nodes_per_page = 10'000;
constexpr std::size_t nodes_at_first = 4;
constexpr std::size_t nodes_at_most = 125;

/// Nodes with no more documents than this are quicker to read through than to seek.
constexpr std::size_t few_documents = 4;

struct Found {
  std::vector<OwnedRow> nodes;
  bool is_at_end = false;
};

/// Reads documents in order for as long as every few of them give a new node. It always reads as
/// far as the first node, however many misfits lie before that.
Found read_through(const ReadContext& context, const KeyRange& range, std::size_t count) {
  RangeReader reader{context, range};
  std::vector<OwnedRow> nodes;
  for (std::size_t read = 0; nodes.size() < count; ++read) {
    if (!nodes.empty() && read > few_documents * nodes.size()) break;
    // The first batch shows whether the nodes are so small, and the second is for all the rest.
    const auto rows = nodes.empty() ? std::max(read, count > 1 ? few_documents + 1 : 1)
                                    : few_documents * (count - nodes.size());
    if (!reader.advance({rows, mebibyte})) return {std::move(nodes), true};
    const auto& [document, location, is_placeholder] = reader.row();
    if (location.has_place() && (nodes.empty() || location.node != nodes.back().location.node)) {
      nodes.push_back({range.index->key_of(document), location});
    }
  }
  return {std::move(nodes)};
}

/// Up to `count` nodes from the start of `rest`, which is the end of `whole`.
std::vector<OwnedRow> find_nodes(const ReadContext& context, const KeyRange& whole,
                                 const KeyRange& rest, std::size_t count) {
  // It costs a read to find out whether the nodes are small, so that is done only for many.
  auto [nodes, is_at_end] = read_through(context, rest, count > nodes_at_first ? count : 1);
  if (is_at_end) return std::move(nodes);
  const auto& layout = context.layout();
  auto entries = context.collection.storage().following_nodes(
      *context.link, context.collection, whole, context.order, nodes.back().document,
      count - nodes.size());
  context.link->job().note_round_trips(entries.size());
  for (auto& entry : entries) {
    auto location = layout.locate(entry);
    // Each entry was sought from the node of the one before, so none after a misfit can be trusted.
    if (!location.has_place()) break;
    nodes.push_back({std::move(entry), std::move(location)});
  }
  return std::move(nodes);
}

class LatestTimes final : public NodeLister {
public:
  LatestTimes(Link& link, const Collection& collection, const NodeQuery& query, NodePage& page)
      : link_(link), collection_(collection), query_(query), page_(page) {}

  void look_at(const NodeBatch& batch) override {
    seen_.clear();
    std::vector<NodeWindow> searches;
    for (const auto& [node, times] : batch.spans) {
      seen_.push_back({std::string{node}});
      searches.push_back({node, times.within({.to = query_.now + Duration{1}})});
    }
    search(link_, collection_, searches, Order::desc, [this](std::size_t number, const Row& row) {
      seen_[number].latest = row.location.time;
      return false;
    });
    // A node without any so far has only reports that are dated ahead, or only misfits.
    for (std::size_t number = 0; number < seen_.size(); ++number) {
      if (seen_[number].latest) page_.with_reports.insert(seen_[number].node);
      searches[number].window = seen_[number].latest
                                    ? Window::none()
                                    : batch.spans[number].window.within({.from = query_.now});
    }
    search(link_, collection_, searches, Order::desc,
           [this](std::size_t number, const Row& /*row*/) {
             page_.with_reports.insert(seen_[number].node);
             return false;
           });
  }

  bool is_listed(std::size_t number) const override {
    const auto& [node, latest] = seen_[number];
    return page_.with_reports.contains(node) &&
           (!query_.silent_since || latest < query_.silent_since);
  }

  bool try_add(std::size_t number) override {
    page_.entries.push_back(std::move(seen_[number]));
    return true;
  }

private:
  Link& link_;
  const Collection& collection_;
  const NodeQuery& query_;
  NodePage& page_;
  std::vector<NodePage::Entry> seen_;
};

}  // namespace

NodeFinder::NodeFinder(const ReadContext& context, std::string_view prefix)
    : context_(context),
      whole_(context.layout().range_of_nodes(prefix)),
      rest_(whole_),
      most_(nodes_at_first) {}

bool NodeFinder::start_past(std::string_view node) {
  auto own = context_.layout().range_of(node, {});
  if (!own) return false;
  if (context_.order == Order::desc) {
    rest_.high = std::move(own->low);
  } else if (std::is_gteq(compare(own->high.view(), whole_.low.view()))) {
    rest_.low = std::move(own->high);
  }
  return true;
}

std::vector<OwnedRow> NodeFinder::next(std::size_t expected) {
  const auto count = std::clamp<std::size_t>(expected, 1, most_);
  auto call = std::exchange(prefetch_, std::nullopt);
  auto nodes = call ? call->get(context_.link->job()) : find_nodes(context_, whole_, rest_, count);
  if (nodes.empty()) return nodes;
  if (nodes.size() > expected) nodes.resize(count);
  start_past(nodes.back().location.node);

  most_ = std::clamp(4 * nodes.size(), nodes_at_first, nodes_at_most);
  if (most_ == nodes_at_most && expected > nodes.size()) {
    prefetch_ = SideCall<std::vector<OwnedRow>>::try_start(
        *context_.link,
        [collection = context_.collection, order = context_.order, whole = whole_, rest = rest_,
         more = std::min(most_, expected - nodes.size())](Link& link) {
          return find_nodes({&link, collection, order}, whole, rest, more);
        });
  }
  return nodes;
}

NodeStream::NodeStream(Link& link, const Collection& collection, const Selection& selection,
                       Source source)
    : context_{&link, collection, Order::asc},
      selection_(selection.resolved(collection.layout->shape())) {
  if (selection_.nodes || !collection.layout->has_nodes()) {
    for (const auto& node : selection_.named_nodes()) found_.push_back({node});
  } else if (source) {
    source_ = std::move(source);
  } else {
    finder_.emplace(context_, selection_.prefix.value_or(""));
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
  for (; !found_.empty() && batch_.passed.size() < most; found_.pop_front()) {
    const auto& node = batch_.passed.emplace_back(std::move(found_.front())).node;
    if (selection_.matches(node)) batch_.nodes.push_back(node);
  }
  batch_.spans = selection_.spans_of(batch_.nodes);
  return batch_.passed.empty() ? nullptr : &batch_;
}

NodePageEnd page_nodes(Link& link, const Collection& collection, const Selection& selection,
                       const NodePageRequest& page, NodeLister& lister) {
  NodeStream nodes{link, collection, selection};
  if (page.after && !nodes.start_past(*page.after)) {
    throw bad_field("after", "must be the last of an earlier reply");
  }
  const auto stop_at = Clock::now() + link.time_left() / 2;
  NodePageEnd end;
  std::size_t listed = 0;
  std::size_t unlisted = 0;
  while (const auto* batch = nodes.next(page.limit + 1 - listed + unlisted)) {
    if (end.last && (unlisted >= unlisted_nodes_per_page || Clock::now() > stop_at)) {
      return {end.last, true};
    }
    lister.look_at(*batch);
    for (std::size_t number = 0; const auto& passed : batch->passed) {
      const bool is_selected = nodes.selection().matches(passed.node);
      if (is_selected && lister.is_listed(number)) {
        if (listed == page.limit || !lister.try_add(number)) return {end.last, true};
        ++listed;
      } else {
        ++unlisted;
      }
      if (is_selected) ++number;
      end.last = passed.node;
    }
  }
  return end;
}

NodePage list_nodes(Link& link, const Collection& collection, const NodeQuery& query) {
  NodePage page;
  if (!collection.layout->has_nodes()) return page;
  LatestTimes lister{link, collection, query, page};
  page.end = page_nodes(link, collection, query.selection, query.page, lister);
  return page;
}

}  // namespace riffle::store
