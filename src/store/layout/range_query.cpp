#include "riffle/store/layout/range_query.hpp"

#include <fmt/core.h>

namespace riffle::store {
namespace {

bool is_same_bracket(const bson::Element& a, const bson::Element& b) {
  return a.type() == b.type() || (a.number() && b.number());
}

/// The range as far as a filter can say it: equal fields, then the first one that differs.
bson::Document bounds_filter(const KeyRange& range) {
  bson::Builder filter;
  for (const auto& low : range.low.view()) {
    const auto high = *range.high.view().find(low.key());
    if (low.bytes() == high.bytes() && low.key() != id_field) {
      filter.add(low.key(), bson::object("$eq", low));
      continue;
    }
    // A comparison never crosses types, so an end of another type needs no saying.
    filter.add(low.key(), is_same_bracket(low, high) ? bson::object("$gte", low, "$lt", high)
                                                     : bson::object("$gte", low));
    break;
  }
  return filter.document();
}

/// Going backward through a clustered collection, MongoDB 7.0 swaps which end of a range is
/// included, and so drops the row at the low end. Here both are included.
bson::Document backward_filter(const KeyRange& range) {
  const auto low = *range.low.view().begin();
  const auto high = *range.high.view().begin();
  if (!is_same_bracket(low, high)) return bounds_filter(range);
  return bson::object(id_field, bson::object("$gte", low, "$lte", high, "$ne", high));
}

bson::Document both(bson::View a, bson::View b) { return bson::object("$and", bson::array(a, b)); }

/// `min` and `max` do the bounding, since they cross the types of `_id`. The node is repeated in
/// the filter because that is what `mongos` routes by.
bson::Document compound_filter(const Layout& layout, const KeyRange& range) {
  if (!range.by_time) return layout.fit_filter();
  const auto& field = range.index->fields.front();
  return both(bson::object(field, bson::object("$eq", range.low.view().find(field))),
              layout.fit_filter());
}

bson::Document filter_for(const Collection& collection, const KeyRange& range, Order order) {
  if (range.index->is_compound()) return compound_filter(*collection.layout, range);
  const bool is_backward_scan = collection.listing.clustered && order == Order::desc;
  return is_backward_scan ? backward_filter(range) : bounds_filter(range);
}

}  // namespace

void find_in_range(Link& link, const Collection& collection, const KeyRange& range, Order order,
                   std::size_t limit, const Link::Visit& visit) {
  if (range.low == range.high) return;
  const auto& index = *range.index;
  const auto count = static_cast<std::int64_t>(limit);
  bson::Builder options;
  // A batch larger than the limit lets MongoDB close its cursor at once.
  add_pairs(options, "sort", index.pattern(order), "limit", count, "batchSize", count + 1);
  options.add_all(collection.guard);
  if (index.is_compound()) {
    add_pairs(options, "hint", collection.index_name, "min", range.low, "max", range.high);
  }
  try {
    link.find(collection.name(), filter_for(collection, range, order), options.view(), visit);
  } catch (const MongoError& error) {
    if (error.is(ServerCode::min_not_before_max)) return;
    if (!index.is_compound() || !error.is(ServerCode::bad_value)) throw;
    throw Error{Code::layout_mismatch,
                fmt::format("{} lacks its index; send its define again to build it",
                            cite(collection.name())),
                "coll"};
  }
}

bson::Document rows_filter(const Layout& layout, const KeyRange& range) {
  return both(bounds_filter(range), layout.fit_filter());
}

}  // namespace riffle::store
