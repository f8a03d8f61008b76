#include "riffle/store/layout/derived_id.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/layouts.hpp"
#include "riffle/store/layout/ordinary_layout.hpp"

namespace riffle::store {
namespace {

std::unique_ptr<Index> index_on_fields(const Shape& shape) {
  return make_node_index({*shape.node_field, *shape.time_field, std::string{id_field}});
}

/// The node and the time are fields, under the index {node, time, _id}.
class IndexLayout final : public OrdinaryLayout {
public:
  explicit IndexLayout(const Shape& shape) : OrdinaryLayout(shape, index_on_fields(shape)) {}

  Location locate(bson::View document) const override {
    auto node = node_field().in(document);
    if (!node) return {.flaw = Flaw::node};
    const auto value = document.find(time_field_.path());
    const auto time = value ? time_field_.read(*value) : std::nullopt;
    if (time) return {std::move(*node), *time};
    const auto place = value ? time_field_.time_before(*value) : std::nullopt;
    return place ? Location{std::move(*node), *place, Flaw::time} : Location{.flaw = Flaw::time};
  }

  bson::Document form_filter() const override { return time_field_.form_filter(); }

  bool locates_by_id() const override { return false; }

protected:
  void add_address(bson::Builder& document, const Report& report, bson::View data,
                   unsigned attempt) const override {
    document.add(id_field, bson::ObjectId{id_for(report, shape(), data, attempt)});
    node_field().add_required(document, report.node);
    time_field_.add(document, report.time - report.time.time_since_epoch() % shape().tick());
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    bson::Builder key;
    if (!node_field().add(key, node)) return std::nullopt;
    time_field_.add(key, time);
    key.add(id_field, bson::MinKey{});
    return key.document();
  }

private:
  TimeField time_field_{shape()};
};

}  // namespace

std::unique_ptr<Layout> make_index_layout(const Shape& shape) {
  return std::make_unique<IndexLayout>(shape);
}

}  // namespace riffle::store
