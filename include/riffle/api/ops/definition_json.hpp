#pragma once

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/store/catalog/losses.hpp"

namespace riffle::api {

void write_definition(json::Writer& out, const Definition& definition);

/// As the member `expires`, which is null if they have not been counted.
void write_expires(json::Writer& out, const std::optional<store::Losses>& losses);

/// As members of an object.
void write_summary_settings(json::Writer& out, const SummarySettings& settings);

}  // namespace riffle::api
