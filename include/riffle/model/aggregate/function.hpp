#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/model/number.hpp"

namespace riffle {

/// What `counts` and `durations` tell apart. The number is finite.
using PlainValue = std::variant<bool, Number, std::string>;

/// Distinct values, each with an amount, the largest amount first.
template <class Amount>
using Histogram = std::vector<std::pair<PlainValue, Amount>>;

/// One result of an aggregate: null, a number, a time, a text, or how often or how long each value
/// came.
using Figure = std::variant<std::monostate, WideInteger, double, Instant, std::string,
                            Histogram<std::uint64_t>, Histogram<Duration>>;

inline Figure to_figure(Number number) {
  if (number.is_integer()) return WideInteger{number.integer()};
  return static_cast<double>(number.value());
}

/// An integer if it is whole, and so small that no digit of it has been rounded.
inline Figure whole_or_real(long double value) {
  if (std::abs(value) < 0x1p64L && value == std::rint(value)) {
    return static_cast<WideInteger>(value);
  }
  return static_cast<double>(value);
}

inline Figure in_seconds(Duration duration) {
  return whole_or_real(std::chrono::duration<long double>{duration}.count());
}

/// What a group has of one field.
struct FieldSummary {
  std::size_t count = 0;
  std::size_t ignored = 0;
  /// One for each of the aggregate's functions.
  std::vector<Figure> figures;
  /// Of its last sample, or else text. It is known at least if the aggregate `needs_last_times`.
  std::optional<Instant> last_time;
};

/// What a figure is worked out from. From `rise` on they are pieces of the line through a node's
/// samples: a counter's rise, a signed change, a piece of area, and a value that holds.
enum class Input : std::uint8_t { sample, occurrence, rise, change, segment, held_value };

/// How much must be known of the values in a span of time to give a figure. Each level includes
/// those before it.
enum class Detail : std::uint8_t {
  /// The count, the minimum, the maximum and the sum, which MongoDB can work out.
  totals,
  /// Also when the minimum and the maximum came: the part of a summary that is always fetched.
  timed_totals,
  /// All that a summary keeps.
  stats,
  /// Every value.
  values,
};

class MemoryAccount;
class Partial;

/// One of the things that `fns` can ask for.
struct Function {
  std::string name;
  std::string_view summary;
  Input input = Input::sample;
  Detail detail = Detail::values;
  /// Otherwise it is a time or a list, which cannot be filled in or drawn.
  bool is_number = true;
  /// Whether it gives text for a group that has no sample.
  bool takes_text = false;
  /// Whether it goes by the times of the values, as the figures of the line do too.
  bool needs_times = false;
  /// Makes the partial keep what `figure_of` reads. Functions that read the same state share it.
  void (*add_state_to)(Partial&, MemoryAccount&) = nullptr;
  std::function<Figure(const Partial&)> figure_of;

  bool is_of_line() const { return input >= Input::rise; }
  /// The figures of the line are not filled, since the line itself runs through empty buckets.
  bool can_be_filled() const { return is_number && !is_of_line(); }
};

using Functions = std::vector<Function>;

/// The states of a fleet give one sample of each node, without a time.
enum class FiguresOf : std::uint8_t { reports, states };

/// The one table that feeds `agg`, `help`, the errors and the command line. `p95` stands for every
/// percentile.
const Functions& function_table();

/// In any letter case.
std::optional<Function> find_function(std::string_view name);

/// Without repeats. Throws an Error that names `field` for a name that is no function's.
Functions functions_named(std::span<const std::string> names, std::string_view field,
                          FiguresOf subject = FiguresOf::reports);

/// Adds `resets` and `glitches` after `increase`, unless they are there.
void add_counts_beside_increase(Functions& functions);

/// The names in the table, as a phrase for a message.
std::string function_names(FiguresOf subject = FiguresOf::reports);

}  // namespace riffle
