#include "riffle/store/write/erase.hpp"

#include "riffle/store/layout/range_query.hpp"

namespace riffle::store {
namespace {

/// All of them first, so that a bad node is refused before anything is deleted.
std::vector<KeyRange> ranges_to_erase(const Layout& layout, const Selection& selection) {
  layout.check_node_given(selection.nodes.has_value());
  std::vector<KeyRange> ranges;
  if (!selection.nodes && !selection.window().empty()) {
    ranges.push_back(layout.range_of_all(selection.window()));
  }
  for (const auto& node : selection.nodes.value_or(Nodes{})) {
    if (auto range = layout.range_of(node, selection.window())) ranges.push_back(std::move(*range));
  }
  // Bounds that round to one key would leave a filter with nothing to end it.
  std::erase_if(ranges, [](const KeyRange& range) { return range.low == range.high; });
  return ranges;
}

std::int64_t delete_matching(Link& link, const Collection& collection, bson::View filter) {
  Reply reply;
  return reply
      .checked(mongoc_collection_delete_many(
          link.open(collection.name()).get(), bson::Borrowed{filter}.get(),
          bson::Borrowed{link.timed(collection.guard)}.get(), &reply.document, &reply.error))
      .view()
      .integer("deletedCount");
}

}  // namespace

std::int64_t erase(Link& link, const Erasure& erasure) {
  auto& catalog = link.database().catalog();
  return catalog.with(link, erasure.collection, Use::read, [&](const auto& found) {
    check_writable(found->listing);
    std::int64_t count = 0;
    for (const auto& range : ranges_to_erase(*found->layout, erasure.selection)) {
      const auto filter = rows_filter(*found->layout, range);
      count += erasure.dry_run ? link.count(found->name(), filter)
                               : delete_matching(link, *found, filter);
    }
    return count;
  });
}

}  // namespace riffle::store
