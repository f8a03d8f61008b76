#include "riffle/store/layout/layout.hpp"

#include <algorithm>

#include "riffle/store/layout/layouts.hpp"

namespace riffle::store {

std::unique_ptr<Layout> make_layout(const Shape& shape) {
  switch (shape.layout) {
    case LayoutKind::key: return make_key_layout(shape);
    case LayoutKind::index: return make_index_layout(shape);
    case LayoutKind::oid: return make_oid_layout(shape);
    case LayoutKind::timeseries: return make_series_layout(shape);
  }
  throw std::logic_error{"a shape has no layout"};
}

bson::Document both(bson::View filter, bson::View other) {
  return other.empty() ? bson::Document{filter} : bson::object("$and", bson::array(filter, other));
}

void Layout::check_node_given(bool given) const {
  if (given == has_nodes()) return;
  throw bad_field("node",
                  given ? "must be left out: this collection has no node field" : "is required");
}

std::optional<KeyRange> Layout::range_for(const NodeWindow& times) const {
  check_node_given(!times.node.empty());
  const auto window = times.window.within({});
  if (window.empty()) return std::nullopt;
  return times.node.empty() ? range_of_all(window) : range_of(times.node, window);
}

void Layout::check_prefix_given() const {
  if (!has_nodes())
    throw bad_field("prefix", "must be left out: this collection has no node field");
}

std::size_t Layout::count_fitting(const std::vector<bson::Document>& documents) const {
  return std::ranges::count_if(
      documents, [this](bson::View document) { return locate(flatten(document)).fits(); });
}

Link::Visit Layout::flattening(Link::Visit visit) const {
  if (nested_.empty()) return visit;
  return [this, visit = std::move(visit)](bson::View stored) { return visit(flatten(stored)); };
}

}  // namespace riffle::store
