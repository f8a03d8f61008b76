#include "riffle/model/definition.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/model/key.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle {
namespace {

constexpr std::size_t name_bytes = 180;

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= name_bytes && is_printable(name);
}

/// A time-series collection has its own time field, which may be `createTime`.
void check_path(const std::optional<std::string>& path, std::string_view field,
                bool may_be_arrival = false) {
  if (!path) return;
  const auto steps = '.' + *path + '.';
  const auto has = [&steps](std::string_view part) { return steps.find(part) != steps.npos; };
  if (!is_plain_name(*path) || has("..") || has(".$")) {
    throw bad_field(field,
                    "must be a field, or a path such as metadata.id, with no part that is empty or "
                    "begins with $");
  }
  if (lies_within(*path, id_field) || path->starts_with(reserved_prefix) ||
      (lies_within(*path, received_field) && !may_be_arrival)) {
    throw bad_field(field, fmt::format("cannot be {}, which riffle uses itself", cite(*path)));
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
  if (usual == TimeType::iso) return usual;
  if (precision == Precision::s) return TimeType::s;
  return precision && usual == TimeType::s ? TimeType::ms : usual;
}

void choose_time(Shape& shape, const DefinitionRequest& request, const FieldTypes& usual) {
  shape.time_type = request.time_type.value_or(time_type_for(request.precision, usual.time));
  if (shape.layout == LayoutKind::timeseries) shape.time_type = TimeType::date;
  shape.precision = shape.time_type == TimeType::s ? Precision::s : Precision::ms;
  if (shape.time_type != TimeType::iso) return;
  const auto* example =
      request.precision == Precision::s ? "2000-01-01T00:00:00Z" : "2000-01-01T00:00:00.000Z";
  shape.time_form = usual.time_form ? usual.time_form : IsoForm::of(example);
  if (shape.tick() >= std::chrono::seconds{1}) shape.precision = Precision::s;
}

void check_fields_suit(const Shape& shape) {
  const auto& node = *shape.node_field;
  const auto& time = *shape.time_field;
  if (lies_within(node, time) || lies_within(time, node)) {
    throw bad_field("time_field", node == time ? "is the node_field" : "overlaps the node_field");
  }
  if (shape.layout == LayoutKind::timeseries && time.find('.') != std::string::npos) {
    throw bad_field("time_field", "must be a top-level field in a time-series collection");
  }
}

}  // namespace

std::vector<std::string> Shape::nested_fields() const {
  std::vector<std::string> paths;
  for (const auto& path : {node_field, time_field}) {
    if (path && path->find('.') != std::string::npos) paths.push_back(*path);
  }
  return paths;
}

Duration Shape::tick() const { return time_form ? time_form->tick() : tick_for(precision); }

std::string Shape::spelling_of(std::string_view node) const {
  return ignores_case() ? to_lower_case(node) : std::string{node};
}

std::string Shape::describe() const {
  auto text = fmt::format("{}/{}", layout_names[layout], precision_names[precision]);
  if (node_field && node_type) {
    text += fmt::format(", node_field {} ({})", *node_field, node_type_names[*node_type]);
  }
  if (time_field && time_type) {
    const auto form = time_form ? ", as " + time_form->example() : "";
    text += fmt::format(", time_field {} ({}{})", *time_field, time_type_names[*time_type], form);
  }
  return text;
}

// Spelled out here, so that no change to a name or a message can reach it.
std::string Shape::identity() const {
  constexpr Names<LayoutKind, 4> layouts{{"key", "index", "oid", "timeseries"}};
  constexpr Names<Precision, 2> precisions{{"/s", "/ms"}};
  constexpr Names<NodeType, 4> node_types{{" (string)", " (int)", " (objectid)", " (uuid)"}};
  constexpr Names<TimeType, 4> time_types{{" (date)", " (s)", " (ms)", " (iso)"}};
  auto text = std::string{layouts[layout]}.append(precisions[precision]);
  if (node_field && node_type) {
    text.append(", node_field ").append(*node_field).append(node_types[*node_type]);
  }
  if (time_field && time_type) {
    text.append(", time_field ").append(*time_field).append(time_types[*time_type]);
  }
  if (time_form) text += time_form->example();
  return text;
}

FieldTypes FieldTypes::of(const Shape& shape) {
  return {shape.node_type.value_or(NodeType::string), shape.time_type.value_or(TimeType::date),
          shape.time_form};
}

bool DefinitionRequest::leaves_shape_open() const {
  return (!policy.empty() || shard || confirm) && !layout && !precision && !node_field &&
         !time_field && !node_type && !time_type;
}

Shape DefinitionRequest::shape(const FieldTypes& usual) const {
  check_path(node_field, "node_field");
  check_path(time_field, "time_field", layout == LayoutKind::timeseries);
  Shape shape{.layout = layout.value_or(LayoutKind::key)};
  switch (shape.layout) {
    case LayoutKind::key: shape.precision = precision.value_or(Precision::s); break;
    case LayoutKind::index:
    case LayoutKind::timeseries:
      shape.node_field = node_field.value_or(std::string{default_node_field});
      shape.time_field = time_field.value_or(std::string{default_time_field});
      shape.node_type = node_type.value_or(usual.node);
      choose_time(shape, *this, usual);
      check_fields_suit(shape);
      break;
    case LayoutKind::oid:
      shape.node_field = node_field;
      shape.node_type.reset();
      if (node_field) shape.node_type = node_type.value_or(usual.node);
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
