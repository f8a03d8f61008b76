#pragma once

#include <optional>
#include <vector>

#include "riffle/codec/bson_view.hpp"

namespace riffle::store {

/// The times in a bucket's column, which MongoDB keeps as an object of dates, or compressed as a
/// BSON Column. Nothing if it is in a form that riffle does not know.
std::optional<std::vector<Instant>> read_time_column(const bson::Element& column);

}  // namespace riffle::store
