#include "riffle/store/layout/index.hpp"

#include "riffle/model/definition.hpp"

namespace riffle::store {

bson::Document KeyBounds::filter() const {
  bson::Builder filter;
  for (const auto& from : low.view()) {
    const auto to = *high.view().find(from.key());
    if (from.bytes() == to.bytes() && from.key() != id_field) {
      filter.add(from.key(), bson::object("$eq", from));
      continue;
    }
    // A comparison never crosses types, so an end of another type needs no saying.
    filter.add(from.key(), are_comparable(from, to) ? bson::object("$gte", from, "$lt", to)
                                                    : bson::object("$gte", from));
    break;
  }
  return filter.document();
}

bson::Document Index::pattern(Order order) const {
  bson::Builder pattern;
  for (const auto& field : fields_) pattern.add(field, order == Order::asc ? 1 : -1);
  return pattern.document();
}

bson::Document Index::key_of(bson::View document) const {
  bson::Builder key;
  for (const auto& field : fields_) {
    if (const auto value = document.find(field)) {
      key.add(field, *value);
    } else {
      key.add(field, nullptr);
    }
  }
  return key.document();
}

bson::Document Index::scan_options(const MongoCollection& collection, Order order,
                                   std::size_t limit) const {
  const auto count = static_cast<std::int64_t>(limit);
  bson::Builder options;
  // A batch larger than the limit lets MongoDB close its cursor at once.
  add_pairs(options, "sort", pattern(order), "limit", count, "batchSize", count + 1);
  options.add_all(collection.command_options);
  return options.document();
}

}  // namespace riffle::store
