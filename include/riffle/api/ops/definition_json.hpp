#pragma once

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api {

void write_definition(json::Writer& out, const Definition& definition);

}  // namespace riffle::api
