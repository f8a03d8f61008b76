#include "riffle/store/summary/summary_nodes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

/// Takes nodes in any order, and keeps the first of those that follow `after` in storage order.
class FirstNodes {
public:
  FirstNodes(const Layout& layout, const std::optional<std::string>& after, std::size_t most)
      : layout_(layout),
        after_(after ? layout.sort_key(layout.shape().spelling_of(*after)) : std::nullopt),
        most_(most) {}

  void add(std::string_view node) {
    // A put that was refused may have had a node that the layout cannot have.
    auto key = layout_.sort_key(layout_.shape().spelling_of(node));
    if (!key || key <= after_) return;
    nodes_.try_emplace(std::move(*key), node);
    if (nodes_.size() > most_) nodes_.erase(std::prev(nodes_.end()));
  }

  std::size_t most() const { return most_; }
  bool is_full() const { return nodes_.size() == most_; }

  Nodes take() && {
    Nodes nodes;
    for (auto& [key, node] : nodes_) nodes.push_back(std::move(node));
    return nodes;
  }

private:
  const Layout& layout_;
  std::optional<std::string> after_;
  std::size_t most_;
  /// By their sort keys.
  std::map<std::string, std::string> nodes_;
};

/// Adds some more nodes that follow `after`, which may have no summaries yet.
using AddOtherNodes = std::function<void(FirstNodes&, const std::optional<std::string>& after)>;

/// Adds the nodes with this prefix that have summaries. The census may be null.
void add_summarised(Link& link, const Collection& collection, const std::string& prefix,
                    SummaryCensus* census, FirstNodes& nodes) {
  using bson::object;
  const auto known = census == nullptr ? SummaryCensus::Findings{} : census->findings();
  if (known.nodes && prefix.starts_with(known.prefix)) {
    for (const auto& node : *known.nodes) {
      if (node.starts_with(prefix)) nodes.add(node);
    }
    return;
  }
  const auto [low, high] = bounds_of_text("node", prefix);
  // MongoDB answers this by skipping through the index from one node to the next.
  const auto pipeline =
      bson::array(object("$match", KeyBounds{low, high}.filter()),
                  object("$sort", object("node", 1)), object("$group", object(id_field, "$node")));
  const auto most_kept = std::min(SummaryCensus::most_nodes, nodes.most());
  auto all = std::make_shared<Nodes>();
  link.aggregate(collection.definition->companion, pipeline, {}, [&](bson::View group) {
    nodes.add(group.text(id_field));
    if (all->size() <= most_kept) all->emplace_back(group.text(id_field));
    return true;
  });
  if (census == nullptr || all->size() > most_kept) return;
  census->add_to(known, [&](SummaryCensus::Findings& findings) {
    findings.nodes = all;
    findings.prefix = prefix;
  });
}

/// The companion's index has nodes in order of their text, which is not storage order. So each call
/// lists all that have the prefix, and keeps only as many as may be held.
NodeStream::Source summarised_nodes(Link& link, const Collection& collection,
                                    const std::string& prefix, SummaryCensus* census = nullptr,
                                    AddOtherNodes add_others = {}) {
  return [&link, &collection, prefix, census, add_others = std::move(add_others),
          has_more = true](const std::optional<std::string>& after) mutable {
    if (!has_more) return Nodes{};
    // A node takes about 200 bytes, so they take a fifth of what a result may.
    FirstNodes nodes{*collection.layout, after, link.limits().result_bytes / kibibyte + 1};
    if (add_others) add_others(nodes, after);
    add_summarised(link, collection, prefix, census, nodes);
    has_more = nodes.is_full();
    return std::move(nodes).take();
  };
}

/// Whether one node comes before another in storage order.
auto order_of_nodes(const Layout& layout) {
  return [&layout](const std::string& a, const std::string& b) {
    return layout.sort_key(a) < layout.sort_key(b);
  };
}

/// What all nodes from one to another begin with. Integers are not ordered as text, and in keys a
/// dot sorts as a `%`.
std::string common_prefix(const Shape& shape, const std::string& first, const std::string& last) {
  if (shape.node_type == NodeType::integer) return "";
  const std::string common{first.begin(), std::ranges::mismatch(first, last).in1};
  const auto is_plain = [](unsigned char byte) { return byte != '%' && byte < 0x80; };
  return {common.begin(), std::ranges::find_if_not(common, is_plain)};
}

/// A prefix that all the nodes of a page have, and that is as long as can be told from its ends.
std::string prefix_of_page(const Shape& shape, const Selection& selection,
                           const std::optional<std::string>& after, const NodePageEnd& end) {
  const auto asked = shape.spelling_of(selection.range_prefix());
  const auto common = after && end.has_next ? common_prefix(shape, *after, *end.last) : "";
  return common.starts_with(asked) ? common : asked;
}

std::optional<Instant> start_of_last_final_slot(Link& link, const Collection& collection,
                                                const std::string& node, const Windows& selected) {
  const NodeWindow times{node, collection.policy().stored_final_times().within(
                                   selected.front().joined_with(selected.back()))};
  if (times.window.empty()) return std::nullopt;
  const auto options = bson::object("sort", bson::object("day", -1), "hint", node_index,
                                    "batchSize", 2, "projection", projection_of_slots());
  std::optional<Instant> start;
  link.find(collection.definition->companion, filter_of_days({&times, 1}), options,
            [&](bson::View stored) {
              const auto day = StoredDay::decode(stored);
              const auto final = day.final_slots(collection.policy().stored_final_times());
              for (const auto slot : day.summary.slots()) {
                const auto from = day.summary.times_of(slot).from;
                if (final[slot] && contains(selected, from)) start = from;
              }
              return !start;
            });
  return start;
}

}  // namespace

void add_nodes_of_final_slots(Link& link, const Collection& collection, const Selection& selection,
                              const NodeTests& tests, const NodePageRequest& request,
                              NodePage& page) {
  const auto precedes = order_of_nodes(*collection.layout);
  auto& entries = page.entries;
  const auto last = page.end.has_next ? page.end.last : std::nullopt;
  const auto prefix =
      prefix_of_page(collection.layout->shape(), selection, request.after, page.end);
  NodeStream nodes{link, collection, selection, summarised_nodes(link, collection, prefix)};
  if (request.after) nodes.start_past(*request.after);
  Selector selector{nodes.selection()};
  const auto now = wall_time();
  while (const auto* batch = nodes.next(1)) {
    if (batch->nodes.empty()) continue;
    const auto& node = batch->nodes.front();
    if (last && precedes(*last, node)) break;
    const auto labels = selector.passes(node, now) ? selection.labels->find(node) : NodeLabels{};
    if (page.with_reports.contains(node) || !selector.has_state_at(node, now) ||
        !tests.passes_name(node, labels, now))
      continue;
    const auto place = std::ranges::upper_bound(entries, node, precedes, &NodePage::Entry::node);
    if (std::cmp_greater(place - entries.begin(), request.limit)) break;
    const auto time = start_of_last_final_slot(link, collection, node, selector.times_of(node));
    if (!time || !tests.passes_times(time, std::nullopt)) continue;
    if (collection.policy().are_summaries_set_aside) {
      page.warning = set_aside_warning;
      break;
    }
    entries.insert(place, {node, time, std::nullopt, labels.at(now)});
    if (!page.end.last || precedes(*page.end.last, node)) page.end.last = node;
  }
  if (entries.size() > request.limit) {
    entries.resize(request.limit);
    page.end = {entries.back().node, true};
  }
}

NodeStream nodes_with_summaries(Link& link, const Collection& collection, const SummaryTrust& trust,
                                const Selection& selection) {
  const auto prefix = collection.layout->shape().spelling_of(selection.range_prefix());
  // These are read before the summaries. A write leaves the list of our own only after its node has
  // a summary, and a report expires only after that too, so one of the two will show each node.
  const auto add_others = [&link, &collection, prefix, trust](
                              FirstNodes& nodes, const std::optional<std::string>& after) {
    if (const auto own = trust.unknown_nodes(prefix)) {
      for (const auto& node : *own) nodes.add(node);
      return;
    }
    NodeStream with_reports{link, collection, {.prefix = prefix}};
    if (after) with_reports.start_past(*after);
    while (const auto* batch = nodes.is_full() ? nullptr : with_reports.next()) {
      for (const auto& node : batch->nodes) nodes.add(node);
    }
  };
  return {link, collection, selection,
          summarised_nodes(link, collection, prefix, trust.census(), add_others)};
}

}  // namespace riffle::store
