// The four layouts, and the choice among them.

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "riffle/base/time_text.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {
namespace {

void check_has_no_escape(std::string_view node) {
  if (node.find(escaped_dot) == std::string_view::npos) return;
  throw bad_field("node", "cannot contain %2E in the key layout, where that stands for a dot");
}

/// Passes the documents whose `nodeId` is one of these nodes, as text or as an integer.
bson::Document names_one_of(std::span<const std::string> nodes) {
  const Shape as_text;
  const Shape as_integer{.node_type = NodeType::integer};
  return bson::object("$or", bson::array(NodeField{as_text}.filter_of(nodes),
                                         NodeField{as_integer}.filter_of(nodes)));
}

/// Of the keys that begin with `stem` and a dot, passes those with digits alone after that, and
/// those of documents that name the node.
bson::Document filter_of_keys(const std::string& stem, const std::string& node) {
  const auto pattern =
      fmt::format(R"(\A(?:[^.]*\.){{{}}}[0-9]+\z)", std::ranges::count(stem, '.') + 1);
  const auto has_digits = bson::object(id_field, bson::object("$regex", pattern));
  return bson::object(id_field, bson::object("$gte", stem + '.', "$lt", stem + '/'), "$or",
                      bson::array(has_digits, names_one_of({&node, 1})));
}

bson::Document filter_of_key_form(Precision precision) {
  const auto pattern = fmt::format(R"(\A[^.]+\.[0-9]{{{}}}\z)", digits_for(precision));
  return bson::object(id_field, bson::object("$regex", pattern));
}

/// The `_id` is the node and the time, so there is one report for each node and tick.
class KeyLayout final : public Layout {
public:
  explicit KeyLayout(const Shape& shape)
      : Layout(shape, Index::on_id(), filter_of_key_form(shape.precision)),
        width_(digits_for(shape.precision)),
        tick_(tick_for(shape.precision)) {}

  Location locate(bson::View document) const override {
    const auto id = document.text(id_field);
    auto parts = to_key_parts(id);
    if (!parts || parts->precision != shape().precision) return locate_misfit(id);
    const auto time_flaw = is_report_time(parts->time) ? Flaw::none : Flaw::time;
    const auto flaw = is_node(parts->node) ? time_flaw : Flaw::node;
    return {std::move(parts->node), parts->time, flaw};
  }

  std::optional<std::string> sort_key(std::string_view node) const override {
    if (node.empty() || node.find(escaped_dot) != std::string_view::npos) return std::nullopt;
    return escape_node(node) + '.';
  }

  std::string sort_prefix(std::string_view prefix) const override { return escape_node(prefix); }

  KeyRange range_of_nodes(std::string_view prefix) const override {
    return range_between(bounds_of_text(id_field, escape_node(prefix)));
  }

  // Only the `_id` has an index, so a misfit is looked for where one can be sought: among the keys
  // that begin with the node and a dot, and among the numbers and ObjectIds.
  std::vector<bson::Document> filters_of_nodes(std::span<const std::string> nodes) const override {
    std::vector<bson::Document> filters;
    for (const auto& node : nodes) {
      check_has_no_escape(node);
      filters.push_back(filter_of_keys(escape_node(node), node));
      if (escape_node(node) != node) filters.push_back(filter_of_keys(node, node));
    }
    const auto add_ids_between = [&](const auto& low, const auto& high) {
      const auto ids = bson::object(id_field, bson::object("$gte", low, "$lte", high));
      filters.push_back(bson::object("$and", bson::array(ids, names_one_of(nodes))));
    };
    constexpr auto infinity = std::numeric_limits<double>::infinity();
    add_ids_between(-infinity, infinity);
    add_ids_between(bson::ObjectId{std::string(object_id_bytes, '\x00')},
                    bson::ObjectId{std::string(object_id_bytes, '\xFF')});
    return filters;
  }

  std::string key_of(bson::View document) const override {
    return std::string{document.text(id_field)};
  }

  std::optional<bson::Document> fields_of_key(std::string_view key) const override {
    return bson::object(id_field, key);
  }

protected:
  void add_address(bson::Builder& document, const Report& report, bson::View /*data*/,
                   unsigned /*attempt*/) const override {
    document.add(id_field, key(report.node, report.time));
    NodeField{shape()}.add(document, report.node);
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    return fields_of_key(key(node, time + tick_ - Duration{1}));
  }

private:
  std::string key(std::string_view node, Instant time) const {
    check_has_no_escape(node);
    return to_key(node, time, shape().precision);
  }

  Location locate_misfit(std::string_view id) const {
    const auto dot = id.find('.');
    if (dot == std::string_view::npos) return {.flaw = Flaw::id_shape};
    const auto suffix = id.substr(dot + 1);
    return {unescape_node(id.substr(0, dot)), time_up_to(suffix),
            dot == 0 ? Flaw::node : flaw_in(suffix)};
  }

  Flaw flaw_in(std::string_view suffix) const {
    if (!suffix.empty() && std::ranges::all_of(suffix, is_digit)) {
      return suffix.size() < width_ ? Flaw::unpadded_key : Flaw::time;
    }
    return suffix.find('.') == std::string_view::npos ? Flaw::id_shape : Flaw::unescaped_dot;
  }

  /// The last time whose digits sort at or before `suffix`.
  Instant time_up_to(std::string_view suffix) const {
    std::int64_t ticks = 0;
    std::size_t digits = 0;
    for (; digits < std::min(width_, suffix.size()) && is_digit(suffix[digits]); ++digits) {
      ticks = ticks * 10 + (suffix[digits] - '0');
    }
    if (digits == width_) return Instant{ticks * tick_};
    if (digits < suffix.size() && static_cast<unsigned char>(suffix[digits]) > '9') ++ticks;
    for (; digits < width_; ++digits) ticks *= 10;
    return Instant{(ticks - 1) * tick_};
  }

  std::size_t width_;
  Duration tick_;
};

void add_lowest_id(bson::Builder& key, Instant time) {
  const auto second = std::chrono::ceil<std::chrono::seconds>(time);
  // In BSON's order, false comes just after the last ObjectId.
  second < end_of_time ? key.add(id_field, bson::ObjectId{object_id_at(second)})
                       : key.add(id_field, false);
}

/// The time is the second in an ObjectId `_id`. The node, if there is one, is a field.
class OidLayout final : public Layout {
public:
  explicit OidLayout(const Shape& shape)
      : Layout(shape, shape.node_field ? Index::on_node({*shape.node_field}) : Index::on_id()) {}

  Location locate(bson::View document) const override {
    const auto id = document.find(id_field);
    const auto bytes = id ? id->object_id() : std::nullopt;
    if (!bytes) return {.flaw = Flaw::id_shape};
    const auto time = time_of_object_id(*bytes);
    auto node = has_nodes() ? NodeField{shape()}.in(document) : "";
    if (!node) return {.time = time, .flaw = Flaw::node};
    return {std::move(*node), time};
  }

  KeyRange range_of_all(Window window) const override {
    bson::Builder low;
    bson::Builder high;
    add_lowest_id(low, window.from);
    add_lowest_id(high, std::max(window.from, window.to));
    return {{low.document(), high.document(), true}, &Index::on_id()};
  }

protected:
  void add_address(bson::Builder& document, const Report& report, bson::View data,
                   unsigned attempt) const override {
    document.add(id_field, bson::ObjectId{id_for(report, shape(), data, attempt)});
    if (has_nodes()) NodeField{shape()}.add_required(document, report.node);
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    bson::Builder key;
    if (!NodeField{shape()}.add(key, node)) return std::nullopt;
    add_lowest_id(key, time);
    return key.document();
  }
};

/// The node and the time are fields, under the index {node, time, _id}.
class IndexLayout : public Layout {
public:
  IndexLayout(const Shape& shape, Index index)
      : Layout(shape, std::move(index), TimeField{shape}.form_filter()) {}

  Location locate(bson::View document) const override {
    auto node = NodeField{shape()}.in(document);
    if (!node) return {.flaw = Flaw::node};
    const auto value = document.find(time_field_.path());
    const auto time = value ? time_field_.read(*value) : std::nullopt;
    if (time) return {std::move(*node), *time};
    const auto place = value ? time_field_.time_before(*value) : std::nullopt;
    return place ? Location{std::move(*node), *place, Flaw::time} : Location{.flaw = Flaw::time};
  }

protected:
  void add_address(bson::Builder& document, const Report& report, bson::View data,
                   unsigned attempt) const override {
    document.add(id_field, bson::ObjectId{id_for(report, shape(), data, attempt)});
    NodeField{shape()}.add_required(document, report.node);
    time_field_.add(document, report.time - report.time.time_since_epoch() % shape().tick());
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    bson::Builder key;
    if (!NodeField{shape()}.add(key, node)) return std::nullopt;
    time_field_.add(key, time);
    key.add(id_field, bson::MinKey{});
    return key.document();
  }

private:
  TimeField time_field_{shape()};
};

/// `{_id: …}` from a key's type and bytes. Nothing if they are no value.
std::optional<bson::Document> holder_of_id(std::string_view id) {
  auto element = std::string{id.front()}.append(id_field).append(1, '\0').append(id.substr(1));
  const auto size = static_cast<std::uint32_t>(sizeof(std::uint32_t) + element.size() + 1);
  const auto bytes =
      std::string{reinterpret_cast<const char*>(&size), sizeof size} + element + '\0';
  if (!bson::View::is_valid(bytes) || bson::View{bytes}.find(id_field) == std::nullopt) {
    return std::nullopt;
  }
  return bson::Document{bson::View{bytes}};
}

/// The documents and the order of the `index` layout, in a time-series collection. That has no
/// index on `_id`, so a key holds the node and the time too. Its times can only be dates.
class SeriesLayout final : public IndexLayout {
public:
  explicit SeriesLayout(const Shape& shape)
      : IndexLayout(shape, {{*shape.node_field, *shape.time_field, std::string{id_field}},
                            scalar_filter(*shape.node_field, true)}) {}

  std::string key_of(bson::View document) const override {
    auto [node, time, flaw] = locate(document);
    const auto id = *document.find(id_field);
    auto id_bytes = std::string{static_cast<char>(id.type())}.append(id.value_bytes());
    return SeriesKey{time, std::move(id_bytes), std::move(node)}.to_text();
  }

  std::optional<bson::Document> fields_of_key(std::string_view key) const override {
    const auto parts = SeriesKey::from_text(key);
    if (!parts || !is_report_time(parts->time) || !is_node(parts->node)) return std::nullopt;
    const auto id = holder_of_id(parts->id);
    const auto address = lowest(parts->node, parts->time);
    if (!id || !address) return std::nullopt;
    return index().key_of(bson::concat(*id, *address));
  }

protected:
  void check(const Report& report, OnConflict on_conflict) const override {
    if (report.time > last_series_time) {
      throw bad_field("time", fmt::format("must not be after {} in a time-series collection, where "
                                          "one such report slows every page",
                                          to_text(last_series_time)));
    }
    Layout::check(report, on_conflict);
  }
};

}  // namespace

std::unique_ptr<Layout> make_layout(const Shape& shape) {
  switch (shape.layout) {
    case LayoutKind::key: return std::make_unique<KeyLayout>(shape);
    case LayoutKind::oid: return std::make_unique<OidLayout>(shape);
    case LayoutKind::timeseries: return std::make_unique<SeriesLayout>(shape);
    case LayoutKind::index: break;
  }
  return std::make_unique<IndexLayout>(shape,
                                       Index::on_node({*shape.node_field, *shape.time_field}));
}

}  // namespace riffle::store
