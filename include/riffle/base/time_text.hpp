#pragma once

#include <optional>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/base/zone.hpp"

namespace riffle {

/// Reads every form of time that a client may write, rounding down to a millisecond.
/// Throws an Error that names `field`.
struct TimeReader {
  Zone zone;
  Instant now;

  /// ISO 8601, `now-15m`, or an epoch number of 9 digits or more.
  Instant from_text(std::string_view text, TimeUse use, std::string_view field) const;

  /// The digits of a JSON number: epoch seconds or a finer unit, told apart by size.
  static Instant from_number(std::string_view digits, TimeUse use, std::string_view field);
};

/// Whether it is a time such as `now` or `now-15m`.
bool goes_by_now(std::string_view text);

/// Reads an ISO 8601 time, rounding down to a millisecond. Without an offset it is UTC.
std::optional<Instant> read_iso_time(std::string_view text);

/// Reads an ISO 8601 time that has a UTC offset and is a whole number of milliseconds.
std::optional<Instant> to_exact_instant(std::string_view text);

}  // namespace riffle
