#pragma once

#include <optional>
#include <string_view>

#include "riffle/base/zone.hpp"

namespace riffle::cli {

/// The zone in a column's name, as in `Date Time, GMT-05:00`, `time_utc` or `Time (Europe/Oslo)`.
std::optional<Zone> zone_in_name(std::string_view name);

/// A word such as `EST` in a column's name, which people use for more than one zone.
struct ZoneAbbreviation {
  std::string_view word;
  /// Its commonest meaning. Empty for `LST`, which is any local standard time.
  std::string_view offset;
};
std::optional<ZoneAbbreviation> zone_abbreviation_in(std::string_view name);

}  // namespace riffle::cli
