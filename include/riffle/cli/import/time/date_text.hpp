#pragma once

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

}  // namespace riffle::cli
