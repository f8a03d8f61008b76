#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::cli {

/// A strftime pattern, as `--time-format` gives it. It may end in `%*`, which passes over the rest.
class TimeFormat {
public:
  /// Throws a UsageError for one that would read times wrongly.
  explicit TimeFormat(std::string pattern);

  /// As ISO 8601, without an offset unless the pattern has one. Nothing if it does not fit.
  std::optional<std::string> to_iso(const std::string& text) const;

  const std::string& pattern() const { return pattern_; }
  bool has_offset() const { return has_offset_; }
  bool ignores_rest() const { return ignores_rest_; }

  /// With the day and the month the other way round.
  TimeFormat swapped() const;

private:
  std::optional<Instant> parse_whole(std::string text) const;

  std::string pattern_;
  /// For cctz, to be tried in this order.
  std::optional<std::string> with_twelve_hours_;
  std::string parsed_pattern_;
  bool has_offset_;
  bool ignores_rest_;
  /// How many digits it ends in, if it ends in a clock without marks, such as `%H%M`.
  std::size_t packed_clock_digits_ = 0;
};

/// `--time-format` with a pattern that fits `text`, or with each that does, and the date that each
/// would read. Those that also fit `others`, from the same column, are preferred.
std::string time_format_advice(std::string_view text, std::span<const std::string> others = {});

/// Whether `text` is a time and then something else, such as the end of a span.
bool has_more_than_a_time(std::string_view text);

}  // namespace riffle::cli
