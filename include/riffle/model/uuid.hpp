#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace riffle {

inline constexpr std::size_t uuid_bytes = 16;

/// The 36 characters of a UUID's 16 bytes, in lower case.
std::string to_uuid_text(std::string_view bytes);

/// The bytes of 36 such characters, in either letter case.
std::optional<std::string> from_uuid_text(std::string_view text);

}  // namespace riffle
