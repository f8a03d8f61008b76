#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/model/definition.hpp"

// The `_id` of the key layout: the node, a dot, and the time in a fixed number of digits.
namespace riffle {

inline constexpr std::string_view escaped_dot = "%2E";

constexpr std::size_t digits_for(Precision precision) {
  return precision == Precision::s ? 10 : 13;
}
constexpr Duration tick_for(Precision precision) {
  return Duration{precision == Precision::s ? 1000 : 1};
}

struct KeyParts {
  std::string node;
  Instant time;
  Precision precision = Precision::s;
};

std::string escape_node(std::string_view node);
std::string unescape_node(std::string_view escaped);

/// The time is rounded down.
std::string to_key(std::string_view node, Instant time, Precision precision);
/// Nothing unless it has the form of a key. The node and the time may still be out of range.
std::optional<KeyParts> to_key_parts(std::string_view key);

}  // namespace riffle
