#include <cmath>

#include "riffle/store/layout/derived_id.hpp"
#include "riffle/store/layout/layouts.hpp"
#include "riffle/store/layout/ordinary_layout.hpp"

namespace riffle::store {
namespace {

double as_seconds(std::int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

/// Rounds down so as to agree exactly with bounds made by as_seconds.
std::int64_t whole_milliseconds(double seconds) {
  const auto nearest = std::llround(seconds * 1000);
  return as_seconds(nearest) > seconds ? nearest - 1 : nearest;
}

/// The node and the time are fields, under the index {node, time, _id}.
class IndexLayout final : public OrdinaryLayout {
public:
  explicit IndexLayout(const Shape& shape)
      : OrdinaryLayout(
            shape, make_node_index({*shape.node_field, *shape.time_field, std::string{id_field}})) {
  }

  Location locate(bson::View document) const override {
    auto node = node_in(document);
    if (!node) return {.flaw = Flaw::node};
    const auto field = document.find(*shape().time_field);
    const auto time = field ? time_in(*field) : std::nullopt;
    if (!time || !is_report_time(*time)) return {.flaw = Flaw::time};
    return {std::move(*node), *time};
  }

  bool locates_by_id() const override { return false; }

protected:
  void add_address(bson::Builder& document, const Report& report, unsigned attempt) const override {
    const auto time = shape().precision == Precision::s
                          ? Instant{std::chrono::floor<std::chrono::seconds>(report.time)}
                          : report.time;
    const codec::Data data{bson::View{report.data}, shape()};
    document.add(id_field, bson::ObjectId{derived_id(report.node, time, data, attempt)});
    add_required_node(document, report.node);
    add_time(document, time);
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    bson::Builder key;
    if (!add_node(key, node)) return std::nullopt;
    add_time(key, time);
    key.add(id_field, bson::MinKey{});
    return key.document();
  }

private:
  void add_time(bson::Builder& document, Instant time) const {
    const auto& field = *shape().time_field;
    const auto milliseconds = epoch_milliseconds(time);
    if (shape().time_type == TimeType::date) {
      document.add(field, time);
    } else if (shape().time_type == TimeType::ms) {
      document.add(field, milliseconds);
    } else if (milliseconds % 1000 == 0) {
      document.add(field, milliseconds / 1000);
    } else {
      document.add(field, as_seconds(milliseconds));
    }
  }

  std::optional<Instant> time_in(const bson::Element& field) const {
    if (shape().time_type == TimeType::date) return field.date();
    const auto number = field.number();
    const auto value = number ? static_cast<double>(number->value()) : -1;
    if (std::isnan(value) || value < 0 || value > 1e14) return std::nullopt;
    return Instant{Duration{shape().time_type == TimeType::s ? whole_milliseconds(value)
                                                             : static_cast<std::int64_t>(value)}};
  }
};

}  // namespace

std::unique_ptr<Layout> make_index_layout(const Shape& shape) {
  return std::make_unique<IndexLayout>(shape);
}

}  // namespace riffle::store
