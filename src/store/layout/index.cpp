#include "riffle/store/layout/index.hpp"

#include "riffle/store/layout/fields.hpp"

namespace riffle::store {

const Index& Index::on_id() {
  static const Index index{{std::string{id_field}}, {}};
  return index;
}

Index Index::on_node(std::vector<std::string> fields) {
  bson::Builder scalars;
  for (const auto& field : fields) scalars.push(scalar_filter(field, field == fields.front()));
  fields.emplace_back(id_field);
  return {std::move(fields), bson::object("$and", scalars.array())};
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

bson::Document both(bson::View filter, bson::View other) {
  return other.empty() ? bson::Document{filter} : bson::object("$and", bson::array(filter, other));
}

}  // namespace riffle::store
