#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle {

inline constexpr std::size_t object_id_bytes = 12;

/// The 12 bytes of the ObjectId of `time`'s second, ending in `tail`.
std::string object_id_at(Instant time, std::uint64_t tail = 0);

/// The second in an ObjectId's 12 bytes.
Instant time_of_object_id(std::string_view id);

}  // namespace riffle
