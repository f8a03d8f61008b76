#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace riffle::cli {

/// A strftime pattern, as `--time-format` gives it.
class TimeFormat {
public:
  /// Throws a UsageError for one that would read times wrongly.
  explicit TimeFormat(std::string pattern);

  /// As ISO 8601, without an offset unless the pattern has one. Nothing if it does not fit.
  std::optional<std::string> to_iso(const std::string& text) const;

  const std::string& pattern() const { return pattern_; }

  /// With the day and the month the other way round.
  TimeFormat swapped() const;

private:
  std::string pattern_;
  /// For cctz, to be tried in this order.
  std::optional<std::string> with_twelve_hours_;
  std::string parsed_pattern_;
  bool has_offset_;
};

/// `--time-format` with a pattern that fits `text`, or with each that does, and the date that each
/// would read. Those that also fit `others`, from the same column, are preferred.
std::string time_format_advice(std::string_view text, std::span<const std::string> others = {});

}  // namespace riffle::cli
