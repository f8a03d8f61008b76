#pragma once

#include <optional>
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

}  // namespace riffle::cli
