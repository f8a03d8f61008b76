#include "riffle/service/watch_filter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/codec/predicate.hpp"

namespace riffle::service {
namespace {

/// Each path is a search through the document.
constexpr std::size_t cheap_search_bytes = 16 * mebibyte;
constexpr std::int32_t first_events = 16;

Stretch stretch_of(const store::Changes& changes, const WatchFilter& filter,
                   const store::Layout& layout) {
  Stretch stretch;
  codec::Projection fields{filter.fields};
  json::Writer out{stretch.rows};
  for (const auto& change : changes.list) {
    if (stretch.rows.size() >= Stretch::row_bytes) return stretch;
    if (filter.selects(change, layout)) store::write_change(out, layout, change, fields);
    stretch.end = change.token;
  }
  if (!changes.is_dropped) stretch.end = changes.end;
  return stretch;
}

}  // namespace

bool WatchFilter::follows(const store::Change& change) const {
  return !nodes || nodes->contains(change.report.location.node);
}

bool WatchFilter::selects(const store::Change& change, const store::Layout& layout) const {
  return follows(change) && (where.empty() || codec::Predicate{where}.holds_for(
                                                  {change.report.document, layout.shape()}));
}

bool WatchFilter::is_costly(const store::Change& change) const {
  const auto paths = where.size() + (fields ? fields->size() : 0);
  return paths * change.report.document.view().bytes().size() > cheap_search_bytes &&
         follows(change);
}

OwnRead read_own_stretch(store::Link& link, const WatchFilter& filter,
                         const std::optional<store::ResumeToken>& after,
                         std::optional<std::int32_t> events) {
  const auto read = [&](const store::CollectionPtr& collection) {
    const auto& layout = *collection->layout;
    if (filter.nodes) layout.check_node_given(true);
    auto request = store::request_for_changes(after, *collection);
    request.batch_events = events.value_or(std::min(request.batch_events, first_events));
    store::ChangeStream stream{link, *collection, request};
    const auto changes = store::changes_in(link, stream, *collection);
    // The reports before a drop are delivered first.
    if (changes.is_dropped && changes.list.empty()) {
      throw Error{Code::no_collection, fmt::format("{} was dropped", cite(filter.collection)),
                  "coll"};
    }
    auto stretch = stretch_of(changes, filter, layout);
    stretch.has_more = stretch.end != changes.end || stream.is_batch_full();
    const auto used = static_cast<std::int32_t>(std::ranges::count_if(
        changes.list, [&](const auto& change) { return change.token <= stretch.end; }));
    OwnRead own{collection, std::move(stretch)};
    if (used < std::ssize(changes.list)) {
      own.events_to_read_next = used;
    } else if (stream.is_batch_full()) {
      own.events_to_read_next =
          std::min(2 * request.batch_events, store::events_to_fetch(stream, *collection));
    }
    return own;
  };
  auto& catalog = link.database().catalog();
  // A stream can be opened on a collection that is gone, so what is remembered will not do.
  catalog.distrust(filter.collection);
  return catalog.with(link, filter.collection, store::Use::read, read);
}

}  // namespace riffle::service
