#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace riffle::cli {

/// A time as people and spreadsheets write it: `13.01.2021 8:18`, `Jan 13, 2021 8:18 AM`,
/// `2021/01/13 08:18:24 UTC`. Taken apart, but not checked.
struct WrittenTime {
  int year = 0;
  int month = 0;
  int day = 0;
  /// Whether `month` and `day` may be the other way round.
  bool may_be_swapped = false;
  bool has_century = true;
  /// What follows the date in ISO 8601, if anything does.
  std::string clock;

  std::string as_iso() const;
};

std::optional<WrittenTime> to_written_time(std::string_view text);

// In English, in full or by three letters or more.
bool is_month_name(std::string_view word);
bool is_weekday_name(std::string_view word);

/// If it ends in `p`, `p.m.`, `a. m.` or the like: with `AM` or `PM` in place of that.
std::optional<std::string> with_plain_meridiem(std::string_view text);

/// The strftime pattern by which digits such as `2021030100` are a date, if there is one.
std::optional<std::string_view> packed_date_format(std::string_view digits);

/// Whether `text` is a date, or an epoch number since 2001.
bool looks_like_time(std::string_view text);

// Times such as `2024-05-01 10:00-10:15`, whose end is written just as a UTC offset is.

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
