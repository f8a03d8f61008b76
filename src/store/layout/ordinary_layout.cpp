#include "riffle/store/layout/ordinary_layout.hpp"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "riffle/codec/to_bson.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/model/object_id.hpp"
#include "riffle/store/layout/range_commands.hpp"
#include "riffle/store/layout/skip_scan.hpp"
#include "riffle/store/mongo/link.hpp"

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
  key.add(index.fields().front(), first);
  for (const auto& field : std::span{index.fields()}.subspan(1)) key.add(field, bson::MinKey{});
  return key.document();
}

bool names_node(const bson::Element& field, const std::string& node) {
  const auto number = field.number();
  return number ? number->is_integer() && std::to_string(number->integer()) == node
                : field.text() == node;
}

bool has_own_field(bson::View data, const Shape& shape) {
  bool found = false;
  for (const auto& field : data) found |= shape.owns(field.key());
  return found;
}

void add_data(bson::Builder& document, const Report& report, const Shape& shape) {
  if (const bson::View data{report.data}; !has_own_field(data, shape)) {
    document.add_all(data);
    return;
  }
  for (const auto& field : bson::View{report.data}) {
    if (!shape.owns(field.key())) {
      document.add(field.key(), field);
    } else if (field.key() != shape.node_field || !names_node(field, report.node)) {
      throw bad_field(fmt::format("data.{}", field.key()),
                      "is one of the layout's own fields; give it another name");
    }
  }
}

}  // namespace

std::string OrdinaryLayout::key_of(const bson::Element& id) const {
  if (const auto bytes = id.object_id()) return to_hex(*bytes);
  std::string key;
  json::Writer out{key};
  codec::write_value(out, id);
  return key;
}

std::optional<bson::Document> OrdinaryLayout::id_of(std::string_view key) const {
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

std::optional<KeyRange> OrdinaryLayout::range_of(std::string_view node, Window window) const {
  auto low = lowest(node, std::min(window.from, end_of_time));
  if (!low || window.empty()) return std::nullopt;
  return KeyRange{{std::move(*low), *lowest(node, window.to), true}, &index(), std::string{node}};
}

// In BSON's order, strings come just after numbers, and objects just after strings.
KeyRange OrdinaryLayout::range_of_nodes(std::string_view prefix) const {
  const auto between = [this](const auto& low, const auto& high) {
    return KeyRange{{lowest_entry(index(), low), lowest_entry(index(), high)}, &index()};
  };
  if (shape().node_type == NodeType::integer) {
    return between(std::numeric_limits<std::int64_t>::min(), "");
  }
  if (prefix.empty()) return between("", bson::View{});
  // No UTF-8 text has the byte FF.
  return between(prefix, std::string{prefix} + '\xFF');
}

KeyRange OrdinaryLayout::range_of_all(Window /*window*/) const { return range_of_nodes(""); }

void OrdinaryLayout::create(Link& link, const std::string& name) const {
  link.write_command(bson::object("create", name));
}

std::size_t OrdinaryLayout::ranges_in_command(Link& link) const {
  return ranges_in_one_union(link);
}

std::vector<Batch> OrdinaryLayout::read(Link& link, const MongoCollection& collection, Order order,
                                        std::span<const RangeRead> reads) const {
  return read_batches(link, collection, *this, order, reads);
}

std::vector<bson::Document> OrdinaryLayout::following_nodes(Link& link,
                                                            const MongoCollection& collection,
                                                            const KeyRange& nodes, Order order,
                                                            bson::View entry,
                                                            std::size_t count) const {
  if (count == 0 || !SkipScan::is_possible(link, collection)) return {};
  const auto filter = bson::object("$and", bson::array(nodes.filter(), fit_filter()));
  return SkipScan{index(), order, filter, is_past_previous(order)}.run(link, collection, entry,
                                                                       count);
}

bson::Document OrdinaryLayout::is_past_previous(Order order) const {
  return bson::object(order == Order::asc ? "$gt" : "$lt",
                      bson::array('$' + index().fields().front(), "$$previous"));
}

std::optional<bson::Document> OrdinaryLayout::find(Link& link, const MongoCollection& collection,
                                                   std::string_view key) const {
  const auto holder = id_of(key);
  const auto id = holder ? holder->view().find(id_field) : std::nullopt;
  // MongoDB refuses to compare with undefined, which is no `_id` anyway.
  if (!id || id->is(BSON_TYPE_UNDEFINED)) return std::nullopt;
  // An `_id` is unique only within a shard, so a misfit may have it too.
  std::optional<bson::Document> found;
  link.find(collection.name(), bson::object(id_field, bson::object("$eq", id)), collection.guard,
            [&](bson::View document) {
              if (locate(document).fits()) found.emplace(document);
              return !found;
            });
  return found;
}

bson::Document OrdinaryLayout::to_document(const Write& write) const {
  const auto& report = *write.report;
  check_node_given(!report.node.empty());
  check_on_conflict(write.on_conflict);
  bson::Builder document;
  add_address(document, report, write.attempt);
  document.add(received_field, report.received);
  add_data(document, report, shape());
  return document.document();
}

void OrdinaryLayout::check_on_conflict(OnConflict on_conflict) const {
  if (on_conflict == OnConflict::reject) return;
  throw bad_field("on_conflict", "has no use in this layout, which keeps every report");
}

std::optional<Status> OrdinaryLayout::on_taken_id(StoredReport& /*stored*/,
                                                  const Write& /*write*/) const {
  return std::nullopt;
}

void OrdinaryLayout::write(Link& link, const MongoCollection& collection, std::span<Write> writes,
                           Clock::duration comparing_time) const {
  const TakenIdRule rule = std::bind_front(&OrdinaryLayout::on_taken_id, this);
  write_by_id(link, collection, *this, rule, writes, comparing_time);
}

std::vector<bson::Document> OrdinaryLayout::report_filters(std::span<const KeyRange> ranges) const {
  std::vector<bson::Document> filters;
  for (const auto& range : ranges) {
    filters.push_back(bson::object("$and", bson::array(range.filter(), fit_filter())));
  }
  return filters;
}

std::int64_t OrdinaryLayout::count(Link& link, const MongoCollection& collection,
                                   std::span<const KeyRange> ranges) const {
  return count_matches(link, collection, report_filters(ranges));
}

std::int64_t OrdinaryLayout::erase(Link& link, const MongoCollection& collection,
                                   std::span<const KeyRange> ranges) const {
  return delete_matches(link, collection, report_filters(ranges));
}

bool OrdinaryLayout::add_node(bson::Builder& document, std::string_view node) const {
  if (shape().node_type == NodeType::string) {
    document.add(*shape().node_field, node);
    return true;
  }
  const auto integer = to_number<std::int64_t>(node);
  if (!integer || std::to_string(*integer) != node) return false;
  document.add_compact(*shape().node_field, *integer);
  return true;
}

void OrdinaryLayout::add_required_node(bson::Builder& document, std::string_view node) const {
  if (add_node(document, node)) return;
  throw bad_field("node", fmt::format("must be an integer in this collection, not {}", cite(node)));
}

std::optional<std::string> OrdinaryLayout::node_in(bson::View document) const {
  const auto field = document.find(*shape().node_field);
  if (!field) return std::nullopt;
  if (shape().node_type == NodeType::integer) return integer_text(*field);
  const auto text = field->text();
  return text && is_node(*text) ? std::optional{std::string{*text}} : std::nullopt;
}

}  // namespace riffle::store
