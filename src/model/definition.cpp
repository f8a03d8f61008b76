#include "riffle/model/definition.hpp"

#include <limits>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"

namespace riffle {
namespace {

// MongoDB holds a TTL in 32 bits: a little over 68 years.
constexpr std::chrono::seconds longest_retention{std::numeric_limits<std::int32_t>::max()};
constexpr std::size_t name_bytes = 180;

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= name_bytes && is_printable(name);
}

void check_field_name(const std::optional<std::string>& name, std::string_view field) {
  if (!name) return;
  if (!is_plain_name(*name) || name->starts_with('$') || name->find('.') != std::string::npos) {
    throw bad_field(field, "must name a top-level field, without a dot or a leading $");
  }
  if (name == id_field || name == received_field || name->starts_with(reserved_prefix)) {
    throw bad_field(field, fmt::format("cannot be {}, which riffle uses itself", cite(*name)));
  }
}

template <class Part>
void check_suits(const std::optional<Part>& asked, const auto& actual, const Shape& shape,
                 std::string_view field) {
  if (asked && *asked != actual) {
    throw bad_field(field, fmt::format("does not suit this layout: {}", shape.describe()));
  }
}

/// The usual type, unless it has another precision than the one asked for.
TimeType time_type_for(std::optional<Precision> precision, TimeType usual) {
  if (precision == Precision::s) return TimeType::s;
  return precision && usual == TimeType::s ? TimeType::ms : usual;
}

}  // namespace

std::string Shape::describe() const {
  auto text = fmt::format("{}/{}", layout_names[layout], precision_names[precision]);
  if (node_field && node_type) {
    text += fmt::format(", node_field {} ({})", *node_field, node_type_names[*node_type]);
  }
  if (time_field && time_type) {
    text += fmt::format(", time_field {} ({})", *time_field, time_type_names[*time_type]);
  }
  return text;
}

// Spelled out here, so that no change to a name or a message can reach it.
std::string Shape::identity() const {
  constexpr Names<LayoutKind, 3> layouts{{"key", "index", "oid"}};
  constexpr Names<Precision, 2> precisions{{"/s", "/ms"}};
  constexpr Names<NodeType, 2> node_types{{" (string)", " (int)"}};
  constexpr Names<TimeType, 3> time_types{{" (date)", " (s)", " (ms)"}};
  auto text = std::string{layouts[layout]}.append(precisions[precision]);
  if (node_field && node_type) {
    text.append(", node_field ").append(*node_field).append(node_types[*node_type]);
  }
  if (time_field && time_type) {
    text.append(", time_field ").append(*time_field).append(time_types[*time_type]);
  }
  return text;
}

Retention Retention::parse(std::string_view text) {
  if (equal_ignoring_case(text, Retention{}.text)) return {};
  const auto period = to_period(text);
  const auto length = period ? period->length() : std::nullopt;
  if (!length || period->unit < Unit::hour || period->count == 0 || *length > longest_retention) {
    throw bad_field("retain", "must be hours, days or weeks up to 68 years (90d), or forever");
  }
  return {std::string{text}, std::chrono::floor<std::chrono::seconds>(*length)};
}

bool DefinitionRequest::leaves_shape_open() const {
  return (retain || shard) && !layout && !precision && !node_field && !time_field && !node_type &&
         !time_type;
}

Shape DefinitionRequest::shape(NodeType usual_node_type, TimeType usual_time_type) const {
  check_field_name(node_field, "node_field");
  check_field_name(time_field, "time_field");
  Shape shape{.layout = layout.value_or(LayoutKind::key)};
  switch (shape.layout) {
    case LayoutKind::key: shape.precision = precision.value_or(Precision::s); break;
    case LayoutKind::index:
      shape.node_field = node_field.value_or(std::string{default_node_field});
      shape.time_field = time_field.value_or(std::string{default_time_field});
      shape.node_type = node_type.value_or(usual_node_type);
      shape.time_type = time_type.value_or(time_type_for(precision, usual_time_type));
      shape.precision = shape.time_type == TimeType::s ? Precision::s : Precision::ms;
      if (shape.node_field == shape.time_field) throw bad_field("time_field", "is the node_field");
      break;
    case LayoutKind::oid:
      shape.node_field = node_field;
      shape.node_type.reset();
      if (node_field) shape.node_type = node_type.value_or(usual_node_type);
      break;
  }
  check_suits(precision, shape.precision, shape, "precision");
  check_suits(node_field, shape.node_field, shape, "node_field");
  check_suits(time_field, shape.time_field, shape, "time_field");
  check_suits(node_type, shape.node_type, shape, "node_type");
  check_suits(time_type, shape.time_type, shape, "time_type");
  return shape;
}

bool is_reserved_collection(std::string_view name) {
  return name.starts_with(reserved_prefix) || name.starts_with("system.") ||
         name.find(".system.") != std::string_view::npos;
}

void check_collection_name(std::string_view name, std::string_view field) {
  if (!is_plain_name(name) || name.starts_with('.') || name.find('$') != std::string_view::npos) {
    throw bad_field(field, fmt::format("must be 1 to {} bytes, without $, control characters or a "
                                       "leading dot",
                                       name_bytes));
  }
  if (is_reserved_collection(name)) {
    throw bad_field(field, "cannot begin with _riffle or system., or contain .system.");
  }
}

}  // namespace riffle
