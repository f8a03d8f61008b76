#pragma once

#include <span>
#include <string>

#include "riffle/codec/bson_builder.hpp"

// A layout's own field may lie inside objects, at a path such as `metadata.sensorId`. The rest of
// riffle sees a flat document, in which that field is a top-level member with the path as its key.
namespace riffle::codec {

/// Moves the member at each path to the top level, and drops the objects that this leaves empty.
bson::Document flatten(bson::View stored, std::span<const std::string> paths);

/// The reverse. Throws `bad_request` if something other than an object is in a path's way.
bson::Document nest(bson::View flat, std::span<const std::string> paths);

}  // namespace riffle::codec
