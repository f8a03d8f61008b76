#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::cli {

/// From 24 hex digits, bare or in `ObjectId(…)`.
std::optional<Instant> time_of_object_id(std::string_view text);

/// What an `_id` of the key layout says.
struct KeyParts {
  std::string node;
  Instant time;
  bool in_milliseconds;
};

std::optional<KeyParts> to_key_parts(std::string_view key);

}  // namespace riffle::cli
