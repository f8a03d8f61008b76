#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "riffle/base/time.hpp"

// What the writer and the reader of sequences agree on.
namespace riffle::sequence {

inline constexpr unsigned varint_bits = 7;
inline constexpr unsigned varint_goes_on = 1U << varint_bits;

inline constexpr std::size_t block_size = 128;
/// Added to the width of a block whose values count from the one before, and not from its start.
inline constexpr unsigned of_differences = 128;
/// One unaligned load has so many bits wherever they begin. Wider values are stored whole.
inline constexpr unsigned widest_packed = 56;

/// What `integers_near` has taken off each integer.
enum class Origin : std::uint8_t { zero, milliseconds, seconds };

inline std::uint64_t origin_at(Origin origin, Instant time) {
  const auto milliseconds = time.time_since_epoch().count();
  return origin == Origin::seconds ? milliseconds / 1000 : milliseconds;
}

/// All are exact as doubles.
inline constexpr std::array powers_of_ten{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                          1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
/// In place of the number of decimals: the values are stored in binary.
inline constexpr std::size_t in_binary = powers_of_ten.size();
/// A double that is stored as a decimal has fewer digits than this.
inline constexpr double decimal_limit = 0x1p51;
inline constexpr int mantissa_bits = 63;

/// The digits of a numbered text fit in 63 bits.
inline constexpr std::size_t most_digits = 18;

}  // namespace riffle::sequence
