#include "riffle/cli/import/time_parser.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

bool has_any(std::string_view format, std::initializer_list<std::string_view> codes) {
  return std::ranges::any_of(codes, [&](auto code) { return format.find(code) != format.npos; });
}

/// cctz would read a missing year as 1970 and ignore a zone's name, both in silence.
std::string checked_format(std::string format) {
  if (!has_any(format, {"%Y", "%y", "%E4Y", "%F", "%D", "%s"})) {
    throw UsageError{"--time-format needs a year, such as %Y"};
  }
  if (has_any(format, {"%Z"})) {
    throw UsageError{"--time-format can't use %Z: spell the zone's name out in it, and give --tz"};
  }
  if (has_any(format, {"%I"}) && !has_any(format, {"%p"})) {
    throw UsageError{"--time-format needs %p with %I; the 24-hour clock is %H"};
  }
  if (const auto at = format.find("%f"); at != std::string::npos) format.replace(at, 2, "%E*f");
  return format;
}

bool is_plain_iso(std::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-' || !is_digit(text[9])) return false;
  return text.size() == 10 || (text.size() >= 16 && text[13] == ':' && is_digit(text[11]) &&
                               text.find(' ', 11) == std::string_view::npos &&
                               (is_digit(text.back()) || text.back() == 'Z'));
}

/// Whether `text` has a fraction with a digit other than zero beyond the first `kept`.
bool has_digits_past(std::string_view text, std::size_t kept) {
  const auto is_mark = [](char c) { return c == '.' || c == ','; };
  const auto clock = text.substr(text.find(':') == std::string_view::npos ? 0 : text.find(':'));
  const auto* mark = std::ranges::find_if(clock, is_mark);
  if (mark == clock.end()) return false;
  const std::string_view fraction{mark + 1, std::find_if_not(mark + 1, clock.end(), is_digit)};
  return fraction.find_first_not_of('0', kept) != std::string_view::npos;
}

/// `20210113` and `202101130818` are valid epoch numbers too, in the 1970s.
bool may_be_packed_date(std::string_view digits) {
  return (digits.size() == 8 || digits.size() == 12) &&
         (digits.starts_with("19") || digits.starts_with("20")) && digits.substr(4, 2) <= "12" &&
         digits.substr(4, 2) != "00" && digits.substr(6, 2) <= "31" && digits.substr(6, 2) != "00";
}

ParsedTime from_epoch(std::string_view digits) {
  if (may_be_packed_date(digits)) {
    throw bad_field("time", fmt::format("{} could be a date or an epoch number; say which with "
                                        "--time-format, such as '%Y%m%d%H%M'",
                                        cite(digits)));
  }
  const bool in_milliseconds = std::min(digits.find('.'), digits.size()) > 10;
  const bool has_exponent = std::ranges::any_of(digits, [](char c) { return (c | ' ') == 'e'; });
  return {TimeReader::from_number(digits, TimeUse::report, "time"),
          !has_exponent && has_digits_past(digits, in_milliseconds ? 0 : 3)};
}

/// cctz gives `%Y` every digit in a row, and `%E4Y` just four.
std::string with_four_digit_year(std::string format) {
  if (const auto at = format.find("%Y"); at != std::string::npos) format.replace(at, 2, "%E4Y");
  return format;
}

}  // namespace

TimeParser::TimeParser(Zone zone, const std::optional<std::string>& format) : reader_{zone, {}} {
  if (format) format_ = with_four_digit_year(checked_format(*format));
}

void TimeParser::observe(std::string_view text) {
  if (format_ || is_plain_iso(text)) return;
  if (const auto time = to_written_time(text)) learn(*time, text);
}

void TimeParser::learn(const WrittenTime& time, std::string_view text) {
  if (!time.has_century) {
    throw AmbiguousDate{
        fmt::format("{} does not show which part is the year, or which the day; "
                    "say with --time-format, such as '%d/%m/%y %H:%M'",
                    cite(text))};
  }
  if (!time.may_be_swapped || time.day == time.month || std::min(time.day, time.month) > 12) return;
  auto& example = time.month > 12 ? month_first_ : either_way_;
  if (auto& kept = time.day > 12 ? day_first_ : example; kept.empty()) kept = text;
}

void TimeParser::conclude() const {
  if (either_way_.empty() || day_first_.empty() != month_first_.empty()) return;
  throw AmbiguousDate{
      fmt::format("{} could be day-first or month-first; say which with "
                  "--time-format, such as '%d/%m/%Y %H:%M:%S'",
                  cite(either_way_))};
}

ParsedTime TimeParser::from_text(std::string_view text) {
  if (format_) return {by_format(std::string{text}), has_digits_past(text, 3)};
  if (is_plain_iso(text)) {
    return {reader_.from_text(text, TimeUse::report, "time"), has_digits_past(text, 3)};
  }
  if (std::ranges::find_if_not(text, is_digit) - text.begin() < 9) {
    return {as_written(text), text.find(':') != std::string_view::npos && has_digits_past(text, 3)};
  }
  std::string digits{text};
  std::ranges::replace(digits, ',', '.');
  return from_epoch(digits);
}

ParsedTime TimeParser::from_number(std::string_view digits) {
  return format_ ? from_text(digits) : from_epoch(digits);
}

Instant TimeParser::by_format(const std::string& text) const {
  cctz::time_point<std::chrono::microseconds> parsed;
  if (!cctz::parse(*format_, text, cctz::utc_time_zone(), &parsed)) {
    throw bad_field("time", cite(text) + " does not fit --time-format");
  }
  auto iso = to_text(std::chrono::floor<Duration>(parsed));
  if (!has_any(*format_, {"%z", "%Ez", "%E*z", "%s"})) iso.pop_back();
  return reader_.from_text(iso, TimeUse::report, "time");
}

Instant TimeParser::as_written(std::string_view text) {
  auto time = to_written_time(text);
  if (!time) {
    throw bad_field("time", cite(text) + " is in no usual form; describe it with --time-format");
  }
  learn(*time, text);
  conclude();
  const bool month_first = time->month > 12 || (time->day <= 12 && !month_first_.empty());
  if (time->may_be_swapped && month_first) std::swap(time->day, time->month);
  return reader_.from_text(time->as_iso(), TimeUse::report, "time");
}

}  // namespace riffle::cli
