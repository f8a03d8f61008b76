#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle {

/// Tells a report that has no time of its own from every other, however equal their data. It is
/// stored as an ObjectId, and those that one thread gives out sort in the order of their arrival.
struct ArrivalId {
  /// For a report that arrives now.
  static ArrivalId next(Instant now);

  /// The one in a row's `key`. Nothing if that is any other key.
  static std::optional<ArrivalId> in_key(std::string_view key);

  /// The last 8 bytes of the ObjectId: a stored format, never to change.
  std::uint64_t tail() const;
  std::string to_key() const;

  Instant time;
  /// It counts up within a millisecond from a random start, which keeps servers apart.
  std::uint32_t number = 0;
};

}  // namespace riffle
