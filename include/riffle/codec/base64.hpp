#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace riffle::codec {

std::string to_base64(std::string_view bytes);

/// Nothing unless `text` is exactly what to_base64 would write.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace riffle::codec
