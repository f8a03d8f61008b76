#pragma once

#include <optional>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::store {

/// The most telling shape that more than half of `documents` fit. Its fields are picked by their
/// names and values, so it is advice for a person, and nothing to act on unasked.
std::optional<Shape> guess_shape(const std::vector<bson::Document>& documents);

}  // namespace riffle::store
