#pragma once

#include <optional>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::cli {

/// From 24 hex digits, bare or in `ObjectId(…)`.
std::optional<Instant> time_of_object_id(std::string_view text);

}  // namespace riffle::cli
