#pragma once

#include <optional>

#include "riffle/base/zone.hpp"
#include "riffle/codec/bson_view.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::api::http {

/// Writes a document flat, as it is stored, with its dates as `zone` reads them. A `measured`
/// time takes the place of any `measureDate` that it has.
void write_spring_document(json::Writer& out, bson::View document, std::optional<Instant> measured,
                           const Zone& zone);

}  // namespace riffle::api::http
