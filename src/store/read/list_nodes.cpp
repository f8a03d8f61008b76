#include "riffle/store/read/list_nodes.hpp"

#include "riffle/store/read/lookup.hpp"
#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {
namespace {

/// A page that lists few of the nodes it looks at stops short after this many.
constexpr std::size_t unlisted_nodes_per_page = 10'000;

std::optional<std::string> first_node_in(const RangeReader::Source& source, const KeyRange& range) {
  RangeReader reader{source, range};
  while (reader.advance(std::max<std::size_t>(reader.run(), 1))) {
    if (reader.row().location.fits()) return reader.row().location.node;
  }
  return std::nullopt;
}

void leap_past(KeyRange& range, const Layout& layout, const std::string& node) {
  auto own = layout.range_of(node, {});
  if (!own) throw bad_field("after", "must be the last of an earlier reply");
  range.low = std::move(own->high);
}

std::optional<Instant> latest_time(Link& link, const Collection& collection,
                                   const std::string& node, Instant now) {
  const Selection past{.nodes = Nodes{node}, .to = now + Duration{1}};
  const auto row = find_first(link, collection, past, Order::desc);
  return row ? std::optional{row->location.time} : std::nullopt;
}

}  // namespace

NodePage list_nodes(Link& link, const Collection& collection, const NodeQuery& query) {
  const auto& layout = *collection.layout;
  if (!layout.has_nodes()) return {};
  const RangeReader::Source source{link, collection, Order::asc, {}, mebibyte};
  const auto stop_at = Clock::now() + link.time_left() / 2;
  auto range = layout.range_of_nodes(query.prefix);
  if (query.after) leap_past(range, layout, *query.after);

  NodePage page;
  std::size_t unlisted = 0;
  while (const auto node = first_node_in(source, range)) {
    const bool has_prefix = node->starts_with(query.prefix);
    const auto latest = has_prefix ? latest_time(link, collection, *node, query.now) : std::nullopt;
    const bool listed = has_prefix && (!query.silent_since || latest < query.silent_since);
    const bool is_full = listed && page.entries.size() == query.limit;
    const bool has_searched_enough = unlisted >= unlisted_nodes_per_page || Clock::now() > stop_at;
    page.has_next = is_full || (page.last && has_searched_enough);
    if (page.has_next) break;
    if (listed) {
      page.entries.push_back({*node, latest});
    } else {
      ++unlisted;
    }
    page.last = node;
    leap_past(range, layout, *node);
  }
  return page;
}

}  // namespace riffle::store
