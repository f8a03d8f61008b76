#include "riffle/service/watch_filter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/codec/data.hpp"

namespace riffle::service {
namespace {

/// Each path is a search through the document.
constexpr std::size_t cheap_search_bytes = 16 * mebibyte;

Stretch stretch_of(const store::Changes& changes, const WatchFilter& filter,
                   const store::Layout& layout) {
  Stretch stretch;
  json::Writer out{stretch.rows};
  for (const auto& change : changes.list) {
    if (stretch.rows.size() >= Stretch::row_bytes) return stretch;
    if (filter.selects(change, layout)) store::write_change(out, layout, change, filter.fields);
    stretch.end = change.token;
  }
  if (!changes.is_dropped) stretch.end = changes.end;
  return stretch;
}

}  // namespace

bool WatchFilter::selects(const store::Change& change, const store::Layout& layout) const {
  return (!nodes || nodes->contains(change.report.location.node)) &&
         (where.empty() || codec::Data{change.report.document, layout.shape()}.passes(where));
}

bool WatchFilter::is_costly(const store::Change& change) const {
  const auto paths = where.size() + (fields ? fields->size() : 0);
  return paths * change.report.document.view().bytes().size() > cheap_search_bytes;
}

OwnRead read_own_stretch(store::Link& link, const WatchFilter& filter,
                         const std::optional<store::Token>& after, std::int32_t events) {
  const auto read = [&](const store::Catalog::Found& collection) {
    const auto& layout = *collection->layout;
    if (filter.nodes) layout.check_node_given(true);
    auto request = store::request_for_changes(after);
    const auto most_events = std::exchange(request.batch_events, events);
    store::ChangeStream stream{link, *collection, request};
    const auto changes = store::changes_in(link, stream, *collection);
    // The reports before a drop are delivered first.
    if (changes.is_dropped && changes.list.empty()) {
      throw Error{Code::no_collection, fmt::format("{} was dropped", cite(filter.collection)),
                  "coll"};
    }
    auto stretch = stretch_of(changes, filter, layout);
    stretch.has_more = stretch.end != changes.end || stream.is_batch_full();
    const auto used = std::ranges::count_if(
        changes.list, [&](const auto& change) { return change.token <= stretch.end; });
    const auto next = used < std::ssize(changes.list) ? used : std::min(2 * events, most_events);
    return OwnRead{collection, std::move(stretch), static_cast<std::int32_t>(next)};
  };
  auto& catalog = link.database().catalog();
  // A stream can be opened on a collection that is gone, so what is remembered will not do.
  catalog.distrust(filter.collection);
  return catalog.with(link, filter.collection, store::Use::read, read);
}

}  // namespace riffle::service
