#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include <cctz/time_zone.h>

#include "riffle/base/time.hpp"

namespace riffle {

using LocalTime = std::chrono::local_time<Duration>;

/// What a time is for. A report's must be one instant within range; a bound need not be.
enum class TimeUse : std::uint8_t { report, bound };

/// A time zone; UTC by default. Cheap to copy.
class Zone {
public:
  Zone() = default;

  /// From an IANA name or an offset such as `+08:00`. Throws an Error that names `field`.
  static Zone named(std::string_view name, std::string_view field);

  /// As `named` reads it.
  std::string name() const;
  std::chrono::seconds offset_at(Instant time) const;
  LocalTime to_local(Instant time) const;

  /// The times between two changes of the clocks, and the offset from UTC that they have.
  struct Season {
    Instant from;
    Instant to;
    Duration offset{};

    bool contains(Instant time) const { return from <= time && time < to; }
  };

  /// Where clocks are never changed, it begins at `first_time` or ends at `end_of_time`.
  Season season_at(Instant time) const;

  /// For a local time that occurs twice or never, a bound gets the earlier instant or the end of
  /// the gap, and a report gets nothing.
  std::optional<Instant> to_instant(LocalTime local, TimeUse use) const;

  /// `time` as it reads in this zone, by a strftime pattern.
  std::string format(const std::string& pattern, Instant time) const;

private:
  explicit Zone(cctz::time_zone zone) : zone_(zone) {}

  cctz::time_zone zone_;
};

/// Reads `Z`, `+08:00`, `+0800` or `+08`.
std::optional<std::chrono::minutes> to_utc_offset(std::string_view text);

}  // namespace riffle
