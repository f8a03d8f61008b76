#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle {

/// What a row's `key` holds in the `timeseries` layout, where an `_id` alone cannot be sought.
struct SeriesKey {
  Instant time;
  /// The BSON type of the `_id`, and then the bytes of its value.
  std::string id;
  std::string node;

  std::string to_text() const;
  static std::optional<SeriesKey> from_text(std::string_view text);
};

}  // namespace riffle
