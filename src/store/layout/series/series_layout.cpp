#include <fmt/core.h>

#include "riffle/codec/bson_order.hpp"
#include "riffle/model/key.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/layouts.hpp"
#include "riffle/store/storage/range_commands.hpp"
#include "riffle/store/storage/series/series.hpp"

namespace riffle::store {
namespace {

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

/// A MongoDB time-series collection. Its documents and their order are those of the `index` layout,
/// but it has no `_id` index, so every command differs.
class SeriesLayout final : public Layout {
public:
  explicit SeriesLayout(const Shape& shape)
      : Layout(shape),
        documents_(make_index_layout(shape)),
        stored_index_(make_node_index({*shape.node_field, *shape.time_field})) {}

  const Index& index() const override { return documents_->index(); }
  const Index& stored_index() const override { return *stored_index_; }
  Location locate(bson::View document) const override { return documents_->locate(document); }
  bool locates_by_id() const override { return false; }

  std::string key_of(bson::View document) const override {
    auto [node, time, flaw] = locate(document);
    const auto id = *document.find(id_field);
    auto id_bytes = std::string{static_cast<char>(id.type())}.append(id.value_bytes());
    return SeriesKey{time, std::move(id_bytes), std::move(node)}.to_text();
  }

  std::optional<KeyRange> range_of(std::string_view node, Window window) const override {
    return documents_->range_of(node, window);
  }
  KeyRange range_of_nodes(std::string_view prefix) const override {
    return documents_->range_of_nodes(prefix);
  }
  KeyRange range_of_all(Window window) const override { return documents_->range_of_all(window); }

  bson::Document filter_of_range(const KeyRange& range) const override {
    return bson::object("$and", bson::array(range.filter(), node_is_scalar()));
  }
  bson::Document filter_of_report(bson::View document) const override {
    return bson::object("$and",
                        bson::array(documents_->filter_of_report(document), node_is_scalar()));
  }
  std::vector<bson::Document> filters_of_nodes(std::span<const std::string> nodes) const override {
    return documents_->filters_of_nodes(nodes);
  }
  bool may_have_copies() const override { return true; }

  void create(Link& link, const std::string& name) const override {
    const auto& node = *shape().node_field;
    const auto fields =
        bson::object("timeField", shape().time_field, "metaField", node.substr(0, node.find('.')));
    link.write_command(bson::object("create", name, "timeseries", fields));
  }

  std::size_t ranges_in_command(Link& link) const override { return ranges_in_one_union(link); }

  std::vector<Batch> read(Link& link, const MongoCollection& collection, Order order,
                          std::span<const RangeRead> reads) const override {
    return read_series({link, collection, *this}, order, reads);
  }

  std::vector<bson::Document> following_nodes(Link& link, const MongoCollection& collection,
                                              const KeyRange& nodes, Order order, bson::View entry,
                                              std::size_t count) const override {
    return following_series_nodes({link, collection, *this}, nodes, order, entry, count);
  }

  std::optional<bson::Document> find(Link& link, const MongoCollection& collection,
                                     std::string_view key) const override {
    const auto parts = SeriesKey::from_text(key);
    if (!parts || !is_report_time(parts->time) || !is_node(parts->node)) return std::nullopt;
    const auto holder = holder_of_id(parts->id);
    auto range = range_of(parts->node, {parts->time, parts->time + Duration{1}});
    if (!holder || !range) return std::nullopt;
    bson::Builder entry;
    entry.add_all(*holder);
    entry.add_all(range->low);
    range->low = index().key_of(entry.view());
    const RangeRead first{*range, {1, DocumentSizes::reply_bytes}};
    const auto batches = read(link, collection, Order::asc, {&first, 1});
    if (batches.front().empty()) return std::nullopt;
    const auto found = batches.front()[0];
    if (std::is_neq(compare(index().key_of(found).view(), range->low.view()))) return std::nullopt;
    return bson::Document{found};
  }

  bson::Document to_document(const Write& write) const override {
    if (write.report->time > last_series_time) {
      throw bad_field("time", fmt::format("must not be after {} in a time-series collection, where "
                                          "one such report slows every page",
                                          to_text(last_series_time)));
    }
    return documents_->to_document(write);
  }

  // Only reports with one derived id are compared, so that takes no longer than deriving it.
  void write(Link& link, const MongoCollection& collection, std::span<Write> writes,
             Clock::duration /*comparing_time*/) const override {
    write_series({link, collection, *this}, writes);
  }

  // MongoDB unpacks a bucket of each node for the look, and rewrites it for the insert.
  bool has_costly_commits() const override { return true; }

  void check_can_erase(Link& link, const MongoCollection& collection) const override {
    if (!link.server().is_at_least(Release::v7_0)) {
      throw Error{Code::unsupported, "delete needs MongoDB 7.0 in a time-series collection"};
    }
    collection.check_still_there(link);
  }

  bool can_fold(const Aggregate& aggregate) const override {
    return can_fold_series(shape(), aggregate);
  }

  std::optional<std::vector<FoldedSpan>> fold(Link& link, const MongoCollection& collection,
                                              std::span<const std::string> nodes,
                                              const Aggregate& aggregate) const override {
    return fold_series({link, collection, *this}, nodes, aggregate);
  }

private:
  bson::Document node_is_scalar() const { return scalar_filter(*shape().node_field, true); }

  std::unique_ptr<Layout> documents_;
  std::unique_ptr<Index> stored_index_;
};

}  // namespace

std::unique_ptr<Layout> make_series_layout(const Shape& shape) {
  return std::make_unique<SeriesLayout>(shape);
}

}  // namespace riffle::store
