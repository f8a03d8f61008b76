#include "riffle/store/read/node_finder.hpp"

#include <algorithm>
#include <utility>

#include "riffle/codec/bson_view.hpp"
#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t nodes_at_first = 4;
constexpr std::size_t nodes_at_most = 125;

/// Nodes with no more documents than this are quicker to read through than to seek.
constexpr std::size_t few_documents = 4;

struct Found {
  std::vector<OwnedRow> nodes;
  bool is_at_end = false;
};

/// Reads straight on, for as long as that gives new nodes. Only misfits keep it from the first.
Found read_through(const Reading& reading, const KeyRange& range, std::size_t count) {
  RangeReader reader{reading, range};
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
std::vector<OwnedRow> find_nodes(const Reading& reading, const KeyRange& whole,
                                 const KeyRange& rest, std::size_t count) {
  // Finding out whether the nodes are small pays only if many are wanted.
  auto [nodes, is_at_end] = read_through(reading, rest, count > nodes_at_first ? count : 1);
  if (is_at_end) return std::move(nodes);
  const auto& layout = reading.layout();
  auto entries = reading.collection.storage().following_nodes(
      *reading.link, reading.collection, whole, reading.order, nodes.back().document,
      count - nodes.size());
  reading.link->job().note_round_trips(entries.size());
  for (auto& entry : entries) {
    auto location = layout.locate(entry);
    // What follows such a misfit was sought from the wrong place.
    if (!location.has_place()) break;
    nodes.push_back({std::move(entry), std::move(location)});
  }
  return std::move(nodes);
}

}  // namespace

NodeFinder::NodeFinder(const Reading& reading, std::string_view prefix)
    : reading_(reading),
      whole_(reading.layout().range_of_nodes(prefix)),
      rest_(whole_),
      most_(nodes_at_first) {}

bool NodeFinder::start_past(std::string_view node) {
  auto own = reading_.layout().range_of(node, {});
  if (!own) return false;
  if (reading_.order == Order::desc) {
    rest_.high = std::move(own->low);
  } else if (std::is_gteq(compare(own->high.view(), whole_.low.view()))) {
    rest_.low = std::move(own->high);
  }
  return true;
}

std::vector<OwnedRow> NodeFinder::next(std::size_t expected) {
  const auto count = std::clamp<std::size_t>(expected, 1, most_);
  auto call = std::exchange(prefetch_, std::nullopt);
  auto nodes = call ? call->get(reading_.link->job()) : find_nodes(reading_, whole_, rest_, count);
  if (nodes.empty()) return nodes;
  if (nodes.size() > expected) nodes.resize(count);
  start_past(nodes.back().location.node);

  most_ = std::clamp(4 * nodes.size(), nodes_at_first, nodes_at_most);
  if (most_ == nodes_at_most && expected > nodes.size()) {
    prefetch_ = SideCall<std::vector<OwnedRow>>::try_start(
        *reading_.link,
        [collection = reading_.collection, order = reading_.order, whole = whole_, rest = rest_,
         more = std::min(most_, expected - nodes.size())](Link& link) {
          return find_nodes({&link, collection, order}, whole, rest, more);
        });
  }
  return nodes;
}

}  // namespace riffle::store
