#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

// Ids as MongoDB's tools write them.
namespace riffle::cli {

/// From 24 hex digits, bare or in `ObjectId(…)`.
std::optional<Instant> time_of_object_id(std::string_view text);

/// The id in `ObjectId(…)` or `UUID("…")`, in lower case. Any other text stays as it is.
std::string without_id_wrapper(std::string_view text);

/// The 36 characters of a UUID that Extended JSON gives as `$binary`.
std::optional<std::string> uuid_of_binary(std::string_view base64, std::string_view subtype);

}  // namespace riffle::cli
