#pragma once

#include "riffle/codec/bson_view.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::codec {

/// Writes a value as relaxed Extended JSON.
void write_value(json::Writer& out, const bson::Element& element);

/// Writes its key and its value. The commonest type is written without a call.
[[gnu::always_inline]] inline void write_member(json::Writer& out, const bson::Element& element) {
  out.key(element.key());
  if (element.is(BSON_TYPE_DOUBLE)) {
    out.value(element.as<double>());
  } else {
    write_value(out, element);
  }
}

/// For messages: its type and its value, as in `a number such as '7'`.
std::string describe_value(const bson::Element& element);

void write_object(json::Writer& out, bson::View document);

}  // namespace riffle::codec
