#include "riffle/store/layout/layout.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/codec/data.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/codec/to_json.hpp"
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

namespace {

/// The lowest entry of `index` that begins with the one member of `first`.
bson::Document lowest_entry(const Index& index, bson::View first) {
  bson::Builder key;
  key.add_all(first);
  for (const auto& field : std::span{index.fields()}.subspan(1)) key.add(field, bson::MinKey{});
  return key.document();
}

bool names_node(const bson::Element& field, const std::string& node, const Shape& shape) {
  if (const auto number = field.number()) {
    return number->is_integer() && std::to_string(number->integer()) == node;
  }
  return field.text() == node || NodeField{shape}.read(field) == shape.spelling_of(node);
}

bool has_own_field(bson::View data, const Shape& shape) {
  bool found = false;
  for (const auto& field : data) found |= shape.owns(field.key());
  return found;
}

Error own_field_error(std::string_view field) {
  return bad_field(fmt::format("data.{}", field),
                   "is one of the layout's own fields; give it another name");
}

void add_data(bson::Builder& document, bson::View data, const std::string& node,
              const Shape& shape) {
  if (!has_own_field(data, shape)) {
    document.add_all(data);
    return;
  }
  for (const auto& field : data) {
    if (!shape.owns(field.key())) {
      document.add(field.key(), field);
    } else if (field.key() != shape.node_field || !names_node(field, node, shape)) {
      throw own_field_error(field.key());
    }
  }
}

}  // namespace

Layout::Layout(const Shape& shape, Index index, bson::Document form_filter)
    : shape_(shape),
      nested_(shape.nested_fields()),
      index_(std::move(index)),
      form_filter_(std::move(form_filter)) {}

void Layout::check_node_given(bool given) const {
  if (given == has_nodes()) return;
  throw bad_field("node",
                  given ? "must be left out: this collection has no node field" : "is required");
}

void Layout::check(const Report& report, OnConflict on_conflict) const {
  check_node_given(!report.node.empty());
  if (on_conflict == OnConflict::reject || id_is_address()) return;
  throw bad_field("on_conflict", "has no use in this layout, which keeps every report");
}

bson::Document Layout::to_document(const Report& report, OnConflict on_conflict,
                                   unsigned attempt) const {
  check(report, on_conflict);
  const auto flat_document = [&](bson::View data) {
    bson::Builder document;
    add_address(document, report, data, attempt);
    if (shape_.time_field != received_field) document.add(received_field, report.received);
    add_data(document, data, report.node, shape_);
    return document.document();
  };
  const bson::View data{report.data};
  if (nested_.empty()) return flat_document(data);
  for (const auto& path : nested_) {
    if (data.find(path)) throw own_field_error(path);
  }
  return codec::nest(flat_document(flatten(data)), nested_);
}

std::size_t Layout::count_fitting(const std::vector<bson::Document>& documents) const {
  return std::ranges::count_if(
      documents, [this](bson::View document) { return locate(flatten(document)).fits(); });
}

bson::Document Layout::flatten_nested(bson::View stored) const {
  auto flat = codec::flatten(stored, nested_);
  if (!keeps_stored_form_) return flat;
  return bson::concat(index_.key_of(flat), bson::object(reserved_prefix, stored));
}

Layout::Visit Layout::flattening(Visit visit) const {
  if (nested_.empty()) return visit;
  return [this, visit = std::move(visit)](bson::View stored) { return visit(flatten(stored)); };
}

bool Layout::is_same_report(bson::View stored, bson::View other) const {
  const auto own = flatten(stored);
  const auto offered = flatten(other);
  const auto here = locate(own);
  const auto there = locate(offered);
  return here.fits() && here.node == there.node && here.time == there.time &&
         codec::Data{own, shape_}.canonical() == codec::Data{offered, shape_}.canonical();
}

// Where the key is the `_id` itself, this saves a copy for each row.
void Layout::write_key(json::Writer& out, bson::View document) const {
  if (id_is_address()) {
    out.value(document.find(id_field)->text());
  } else {
    out.value(key_of(document));
  }
}

std::string Layout::key_of(bson::View document) const {
  const auto id = *document.find(id_field);
  if (const auto bytes = id.object_id()) return to_hex(*bytes);
  std::string key;
  json::Writer out{key};
  codec::write_value(out, id);
  return key;
}

std::optional<bson::Document> Layout::fields_of_key(std::string_view key) const {
  if (const auto bytes = from_hex(key); bytes && bytes->size() == object_id_bytes) {
    return bson::object(id_field, bson::ObjectId{*bytes});
  }
  try {
    json::Tree tree;
    tree.parse(key);
    return codec::member_to_bson(id_field, tree.root());
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> Layout::sort_key(std::string_view node) const {
  if (has_nodes() == node.empty()) return std::nullopt;
  if (!has_nodes() || shape_.node_type == NodeType::string) return std::string{node};
  if (bson::Builder holder; !NodeField{shape_}.add(holder, node)) return std::nullopt;
  if (shape_.node_type != NodeType::integer) return std::string{node};
  // With its sign bit flipped, a negative number sorts first.
  const auto bits = static_cast<std::uint64_t>(*to_number<std::int64_t>(node));
  return fmt::format("{:016x}", bits ^ (std::uint64_t{1} << 63));
}

std::string Layout::sort_prefix(std::string_view prefix) const {
  return shape_.node_type == NodeType::integer ? "" : shape_.spelling_of(prefix);
}

std::optional<KeyRange> Layout::range_of(std::string_view node, Window window) const {
  auto low = lowest(node, std::min(window.from, end_of_time));
  if (!low || window.empty()) return std::nullopt;
  return KeyRange{
      {std::move(*low), *lowest(node, window.to), true}, &index(), shape().spelling_of(node)};
}

std::optional<KeyRange> Layout::range_for(const NodeWindow& times) const {
  check_node_given(!times.node.empty());
  const auto window = times.window.within({});
  if (window.empty()) return std::nullopt;
  return times.node.empty() ? range_of_all(window) : range_of(times.node, window);
}

KeyRange Layout::range_of_nodes(std::string_view prefix) const {
  return range_between(NodeField{shape_}.bounds_of(prefix));
}

KeyRange Layout::range_between(const std::pair<bson::Document, bson::Document>& bounds) const {
  return {{lowest_entry(index(), bounds.first), lowest_entry(index(), bounds.second)}, &index()};
}

bson::Document Layout::filter_of_range(const KeyRange& range) const {
  return both(range.filter(), index().fit_filter());
}

// The whole entry, because an `_id` is unique only within a shard.
bson::Document Layout::filter_of_report(bson::View document) const {
  bson::Builder filter;
  for (const auto& field : index().fields()) {
    filter.add(field, bson::object("$eq", document.find(field)));
  }
  return both(filter.view(), index_.fit_filter());
}

std::vector<bson::Document> Layout::filters_of_nodes(std::span<const std::string> nodes) const {
  return {NodeField{shape_}.filter_of(nodes)};
}

}  // namespace riffle::store
