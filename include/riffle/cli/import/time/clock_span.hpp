// Times such as `2024-05-01 10:00-10:15`, whose end is written just as a UTC offset is.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace riffle::cli {

/// Two times of day in the same form, with a dash between them: `10:00-10:15`, `1000-1015` or
/// `10-11`.
struct ClockSpan {
  /// The one that `text` ends in, if any.
  static std::optional<ClockSpan> at_end_of(std::string_view text);

  /// Whether it is likelier a span than a time and its offset, judged by itself.
  bool is_short() const;
  /// Whether it ends later than any zone is behind UTC.
  bool cannot_be_offset() const;

  std::chrono::minutes start;
  std::chrono::minutes end;
  bool has_minutes = false;
  /// It follows a `T`, or has a space before its dash, as times with offsets often do.
  bool is_written_like_offset = false;
};

/// Sees whether a column's times are spans.
class SpanSurvey {
public:
  void add(std::string_view text);

  /// One of the spans, if that is what the column has.
  std::optional<std::string> example() const;

private:
  std::string example_;
  std::optional<ClockSpan> previous_;
  /// By how many the short spans outnumber all other times.
  std::ptrdiff_t short_lead_ = 0;
  /// Likewise for the spans that adjoin the one before them, among those that differ from it.
  std::ptrdiff_t adjoining_lead_ = 0;
  bool is_proved_ = false;
};

}  // namespace riffle::cli
