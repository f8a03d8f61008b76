#include "riffle/api/ops/definition_json.hpp"

namespace riffle::api {

void write_definition(json::Writer& out, const Definition& definition) {
  const auto& shape = definition.shape;
  out.object([&] {
    out.member("layout", layout_names[shape.layout]);
    out.member("precision", precision_names[shape.precision]);
    out.member("node_field", shape.node_field).member("time_field", shape.time_field);
    out.member("node_type", node_type_names[shape.node_type]);
    out.member("time_type", time_type_names[shape.time_type]);
    if (shape.time_form) out.member("time_form", shape.time_form->example());
    out.member("retain", definition.retain);
    if (definition.is_leftover) out.member("leftover", true);
  });
}

}  // namespace riffle::api
