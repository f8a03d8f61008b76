#include "riffle/store/layout/ordinary_layout.hpp"

#include <fmt/core.h>

#include "riffle/codec/to_bson.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/model/key.hpp"
#include "riffle/store/layout/skip_scan.hpp"
#include "riffle/store/mongo/link.hpp"
#include "riffle/store/storage/range_commands.hpp"

namespace riffle::store {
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

std::string OrdinaryLayout::key_of(bson::View document) const {
  const auto id = *document.find(id_field);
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
  return KeyRange{
      {std::move(*low), *lowest(node, window.to), true}, &index(), shape().spelling_of(node)};
}

KeyRange OrdinaryLayout::range_of_nodes(std::string_view prefix) const {
  return range_between(node_field().bounds_of(prefix));
}

KeyRange OrdinaryLayout::range_between(
    const std::pair<bson::Document, bson::Document>& bounds) const {
  return {{lowest_entry(index(), bounds.first), lowest_entry(index(), bounds.second)}, &index()};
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
                                                            std::size_t count) const try {
  if (count == 0 || !SkipScan::is_possible(link, collection)) return {};
  const auto filter = both(nodes.filter(), index().fit_filter());
  const SkipScan scan{index(), order, filter, is_past_previous(order)};
  std::vector<bson::Document> entries;
  link.within_stage_limit([&](std::size_t most_stages) {
    entries =
        scan.run(link, collection, entry, std::min(count, most_stages - SkipScan::other_stages));
  });
  for (auto& stored : entries) stored = flatten(stored);
  return entries;
} catch (const MongoError& error) {
  // It has met a misfit with a node or an `_id` of megabytes.
  if (!error.is(ServerCode::object_too_large)) throw;
  return {};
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
  link.find(collection.name(), bson::object(id_field, bson::object("$eq", id)),
            collection.command_options, flattening([&](bson::View document) {
              if (locate(document).fits()) found.emplace(document);
              return !found;
            }));
  return found;
}

bson::Document OrdinaryLayout::to_document(const Write& write) const {
  const auto& report = *write.report;
  check_node_given(!report.node.empty());
  check_on_conflict(write.on_conflict);
  const bson::View data{report.data};
  if (nested_fields().empty()) return flat_document(write, data);
  for (const auto& path : nested_fields()) {
    if (data.find(path)) throw own_field_error(path);
  }
  return codec::nest(flat_document(write, flatten(data)), nested_fields());
}

bson::Document OrdinaryLayout::flat_document(const Write& write, bson::View data) const {
  const auto& report = *write.report;
  bson::Builder document;
  add_address(document, report, data, write.attempt);
  if (shape().time_field != received_field) document.add(received_field, report.received);
  add_data(document, data, report.node, shape());
  return document.document();
}

void OrdinaryLayout::check_on_conflict(OnConflict on_conflict) const {
  if (on_conflict == OnConflict::reject) return;
  throw bad_field("on_conflict", "has no use in this layout, which keeps every report");
}

std::optional<Status> OrdinaryLayout::on_taken_id(StoredReport& stored, const Write& write) const {
  return stored.is_same_report(write.document) ? std::optional{Status::unchanged} : std::nullopt;
}

void OrdinaryLayout::write(Link& link, const MongoCollection& collection, std::span<Write> writes,
                           Clock::duration comparing_time) const {
  const TakenIdRule rule = std::bind_front(&OrdinaryLayout::on_taken_id, this);
  write_by_id(link, collection, *this, rule, writes, comparing_time);
}

bson::Document OrdinaryLayout::filter_of_range(const KeyRange& range) const {
  return both(range.filter(), index().fit_filter());
}

// The whole entry, because an `_id` is unique only within a shard.
bson::Document OrdinaryLayout::filter_of_report(bson::View document) const {
  bson::Builder filter;
  for (const auto& field : index().fields()) {
    filter.add(field, bson::object("$eq", document.find(field)));
  }
  return filter.document();
}

std::vector<bson::Document> OrdinaryLayout::filters_of_nodes(
    std::span<const std::string> nodes) const {
  return {node_field().filter_of(nodes)};
}

}  // namespace riffle::store
