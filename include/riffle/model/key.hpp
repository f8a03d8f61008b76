#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle {

enum class Precision : std::uint8_t { s, ms };

// The `_id` of the key layout: the node, a dot, and the time in a fixed number of digits.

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

/// What a row's `key` holds in the `timeseries` layout, where an `_id` alone cannot be sought.
struct SeriesKey {
  Instant time;
  /// The BSON type of the `_id`, and then the bytes of its value.
  std::string id;
  std::string node;

  std::string to_text() const;
  static std::optional<SeriesKey> from_text(std::string_view text);
};

inline constexpr std::size_t object_id_bytes = 12;

/// The 12 bytes of the ObjectId of `time`'s second, ending in `tail`.
std::string object_id_at(Instant time, std::uint64_t tail = 0);

/// The second in an ObjectId's 12 bytes.
Instant time_of_object_id(std::string_view id);

inline constexpr std::size_t uuid_bytes = 16;

/// The 36 characters of a UUID's 16 bytes, in lower case.
std::string to_uuid_text(std::string_view bytes);

/// The bytes of 36 such characters, in either letter case.
std::optional<std::string> from_uuid_text(std::string_view text);

/// Tells a report that has no time of its own from every other, however equal their data. It is
/// stored as an ObjectId, and those that one thread gives out sort in the order of their arrival.
struct ArrivalId {
  /// For a report that arrives now. With a `count`, the numbers after it are set aside too.
  static ArrivalId next(Instant now, std::uint32_t count = 1);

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
