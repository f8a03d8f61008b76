#pragma once

#include "riffle/codec/bson_view.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::codec {

/// Writes a value as relaxed Extended JSON.
void write_value(json::Writer& out, const bson::Element& element);

void write_object(json::Writer& out, bson::View document);

}  // namespace riffle::codec
