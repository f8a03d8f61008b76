#include "riffle/store/read/node_finder.hpp"

#include <algorithm>
#include <utility>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t nodes_at_first = 8;
constexpr std::size_t nodes_at_most = 125;

std::optional<OwnedRow> first_report_in(const Reading& reading, const KeyRange& range) {
  RangeReader reader{reading, range};
  for (std::size_t misfits = 0; reader.advance({misfits, mebibyte}); ++misfits) {
    const auto& row = reader.row();
    if (row.location.fits()) return OwnedRow{range.index->key_of(row.document), row.location};
  }
  return std::nullopt;
}

/// Up to `count` nodes from the start of `rest`, which is the end of `whole`.
std::vector<OwnedRow> find_nodes(const Reading& reading, const KeyRange& whole,
                                 const KeyRange& rest, std::size_t count) {
  auto first = first_report_in(reading, rest);
  if (!first) return {};
  const auto& layout = reading.layout();
  auto entries = layout.following_nodes(*reading.link, reading.collection, whole, reading.order,
                                        first->document, count - 1);
  reading.link->job().note_round_trips(entries.size());
  std::vector<OwnedRow> nodes{std::move(*first)};
  for (auto& entry : entries) {
    auto location = layout.locate(entry);
    // What follows a misfit was sought from the wrong place.
    if (!location.fits()) break;
    nodes.push_back({std::move(entry), std::move(location)});
  }
  return nodes;
}

/// Whether both entries begin with text, and that of `a` comes first.
bool begins_earlier(bson::View a, bson::View b) {
  const auto first = (*a.begin()).text();
  const auto second = (*b.begin()).text();
  return first && second && *first < *second;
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
  } else if (!begins_earlier(own->high, whole_.low)) {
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
