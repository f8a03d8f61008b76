#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle {

enum class Unit : std::uint8_t { millisecond, second, minute, hour, day, week, month, year };

/// A whole number of one unit, as in `15m` or `3mo`.
struct Period {
  std::int64_t count = 0;
  Unit unit = Unit::millisecond;

  /// Days taken as 24 hours. Months and years have no fixed length.
  std::optional<Duration> length() const;
  /// With months and years of their mean length.
  Duration typical_length() const;
};

/// Nothing if `text` is not a period, or is longer than a thousand years.
std::optional<Period> to_period(std::string_view text);

/// Reads a period of fixed length. Throws an Error that names `field`.
Duration parse_duration(std::string_view text, std::string_view field);

/// In the largest unit that divides it, up to days.
std::string to_text(Duration duration);

}  // namespace riffle
