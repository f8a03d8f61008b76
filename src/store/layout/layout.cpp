#include "riffle/store/layout/layout.hpp"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "riffle/codec/to_bson.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/model/object_id.hpp"

namespace riffle::store {
namespace {

std::optional<std::string> integer_text(const bson::Element& element) {
  const auto number = element.is(BSON_TYPE_DECIMAL128) ? std::nullopt : element.number();
  if (!number || std::trunc(number->value()) != number->value() || number->value() < -0x1p63L ||
      number->value() >= 0x1p63L) {
    return std::nullopt;
  }
  return std::to_string(number->integer());
}

/// The lowest entry of `index` whose first field is `first`.
bson::Document lowest_entry(const Index& index, const auto& first) {
  bson::Builder key;
  for (const auto& field : index.fields) {
    &field == index.fields.data() ? key.add(field, first) : key.add(field, bson::MinKey{});
  }
  return key.document();
}

}  // namespace

bson::Document Index::pattern(Order order) const {
  bson::Builder pattern;
  for (const auto& field : fields) pattern.add(field, order == Order::asc ? 1 : -1);
  return pattern.document();
}

bson::Document Index::key_of(bson::View document) const {
  bson::Builder key;
  for (const auto& field : fields) {
    const auto value = document.find(field);
    value ? key.add(field, *value) : key.add(field, nullptr);
  }
  return key.document();
}

std::optional<KeyRange> Layout::range_of(std::string_view node, Window window) const {
  auto low = lowest(node, std::min(window.from, end_of_time));
  if (!low || window.empty()) return std::nullopt;
  return KeyRange{&index_, std::move(*low), *lowest(node, window.to), true};
}

// In BSON's order, strings come just after numbers, and objects just after strings.
KeyRange Layout::range_of_nodes(std::string_view prefix) const {
  if (shape_.node_type == NodeType::integer) {
    return {&index_, lowest_entry(index_, std::numeric_limits<std::int64_t>::min()),
            lowest_entry(index_, "")};
  }
  // No UTF-8 text has the byte FF.
  return {&index_, lowest_entry(index_, prefix),
          prefix.empty() ? lowest_entry(index_, bson::View{})
                         : lowest_entry(index_, std::string{prefix} + '\xFF')};
}

KeyRange Layout::range_of_all(Window /*window*/) const { return range_of_nodes(""); }

// The misfits that lie among rows: an array, which is indexed under each of its items, and a
// decimal that equals an integer node.
bson::Document Layout::fit_filter() const {
  bson::Builder filter;
  for (const auto& field : index_.fields) {
    const auto types =
        field == shape_.node_field ? bson::array("array", "decimal") : bson::array("array");
    if (field != id_field) filter.add(field, bson::object("$not", bson::object("$type", types)));
  }
  return filter.document();
}

std::string Layout::key_of(const bson::Element& id) const {
  if (const auto bytes = id.object_id()) return to_hex(*bytes);
  std::string key;
  json::Writer out{key};
  codec::write_value(out, id);
  return key;
}

void Layout::write_key(json::Writer& out, const bson::Element& id) const { out.value(key_of(id)); }

std::optional<bson::Document> Layout::id_of(std::string_view key) const {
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

void Layout::check_node_given(bool given) const {
  if (given == has_nodes()) return;
  throw bad_field("node",
                  given ? "must be left out: this collection has no node field" : "is required");
}

bool Layout::add_node(bson::Builder& document, std::string_view node) const {
  if (shape_.node_type == NodeType::string) {
    document.add(*shape_.node_field, node);
    return true;
  }
  const auto integer = to_number<std::int64_t>(node);
  if (!integer || std::to_string(*integer) != node) return false;
  document.add_compact(*shape_.node_field, *integer);
  return true;
}

void Layout::add_required_node(bson::Builder& document, std::string_view node) const {
  if (add_node(document, node)) return;
  throw bad_field("node", fmt::format("must be an integer in this collection, not {}", cite(node)));
}

std::optional<std::string> Layout::node_in(bson::View document) const {
  const auto field = document.find(*shape_.node_field);
  if (!field) return std::nullopt;
  if (shape_.node_type == NodeType::integer) return integer_text(*field);
  const auto text = field->text();
  return text && is_node(*text) ? std::optional{std::string{*text}} : std::nullopt;
}

std::unique_ptr<Layout> make_layout(const Shape& shape) {
  if (shape.layout == LayoutKind::key) return make_key_layout(shape);
  if (shape.layout == LayoutKind::index) return make_index_layout(shape);
  return make_oid_layout(shape);
}

}  // namespace riffle::store
