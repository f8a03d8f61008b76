#pragma once

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api {

void write_definition(json::Writer& out, const Definition& definition);

/// As members of an object.
void write_summary_settings(json::Writer& out, const SummarySettings& settings);

}  // namespace riffle::api
