#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "riffle/base/time.hpp"
#include "riffle/model/number.hpp"

// What figures are made from. The last three are pieces of the line through a node's samples, and
// each lies within one bucket.
namespace riffle {

enum class Input : std::uint8_t { sample, occurrence, rise, segment, spell };

constexpr bool is_piece_of_line(Input input) { return input >= Input::rise; }

/// One finite number of a field, and when it was measured.
struct Sample {
  Number value;
  Instant time;
};

/// What a field can be counted by. The number is finite.
using PlainValue = std::variant<bool, Number, std::string>;

inline std::size_t text_bytes_of(const PlainValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text == nullptr ? 0 : text->size();
}

/// As a Sample, of any plain value.
struct Occurrence {
  PlainValue value;
  Instant time;
};

/// A counter went up by this much.
struct Rise {
  long double amount = 0;
};

/// A counter that fell was reset, and has counted up from zero since.
inline Rise rise_between(Number earlier, Number later) {
  return {later < earlier ? later.value() : later.value() - earlier.value()};
}

/// A straight piece of the line.
struct Segment {
  long double mean = 0;
  Duration length{};
};

/// A value held for this long.
struct Spell {
  const PlainValue& value;
  Duration length{};
};

/// All that is known of a run of samples that something else has folded.
struct Totals {
  std::uint64_t count = 0;
  Number min;
  Number max;
  Number sum;
};

}  // namespace riffle
