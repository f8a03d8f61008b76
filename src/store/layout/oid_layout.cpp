#include "riffle/model/key.hpp"
#include "riffle/store/layout/derived_id.hpp"
#include "riffle/store/layout/layouts.hpp"
#include "riffle/store/layout/ordinary_layout.hpp"

namespace riffle::store {
namespace {

std::unique_ptr<Index> index_for_oid(const Shape& shape) {
  if (!shape.node_field) return make_id_index();
  return make_node_index({*shape.node_field, std::string{id_field}});
}

void add_lowest_id(bson::Builder& key, Instant time) {
  const auto second = std::chrono::ceil<std::chrono::seconds>(time);
  // In BSON's order, false comes just after the last ObjectId.
  second < end_of_time ? key.add(id_field, bson::ObjectId{object_id_at(second)})
                       : key.add(id_field, false);
}

/// The time is the second in an ObjectId `_id`. The node, if there is one, is a field.
class OidLayout final : public OrdinaryLayout {
public:
  explicit OidLayout(const Shape& shape) : OrdinaryLayout(shape, index_for_oid(shape)) {}

  Location locate(bson::View document) const override {
    const auto id = document.find(id_field);
    const auto bytes = id ? id->object_id() : std::nullopt;
    if (!bytes) return {.flaw = Flaw::id_shape};
    const auto time = time_of_object_id(*bytes);
    auto node = has_nodes() ? node_field().in(document) : "";
    if (!node) return {.time = time, .flaw = Flaw::node};
    return {std::move(*node), time};
  }

  KeyRange range_of_all(Window window) const override {
    bson::Builder low;
    bson::Builder high;
    add_lowest_id(low, window.from);
    add_lowest_id(high, std::max(window.from, window.to));
    return {{low.document(), high.document(), true}, by_id_.get()};
  }

  bool locates_by_id() const override { return !has_nodes(); }

protected:
  void add_address(bson::Builder& document, const Report& report, bson::View data,
                   unsigned attempt) const override {
    document.add(id_field, bson::ObjectId{id_for(report, shape(), data, attempt)});
    if (has_nodes()) node_field().add_required(document, report.node);
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    bson::Builder key;
    if (!node_field().add(key, node)) return std::nullopt;
    add_lowest_id(key, time);
    return key.document();
  }

private:
  std::unique_ptr<Index> by_id_ = make_id_index();
};

}  // namespace

std::unique_ptr<Layout> make_oid_layout(const Shape& shape) {
  return std::make_unique<OidLayout>(shape);
}

}  // namespace riffle::store
