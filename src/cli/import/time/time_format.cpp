#include "riffle/cli/import/time/time_format.hpp"

#include <algorithm>
#include <ctime>
#include <initializer_list>

#include <cctz/time_zone.h>

#include "riffle/base/text.hpp"
#include "riffle/base/time.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

bool has_any(std::string_view pattern, std::initializer_list<std::string_view> codes) {
  return std::ranges::any_of(codes, [&](auto code) { return pattern.find(code) != pattern.npos; });
}

std::string with_code(std::string pattern, std::string_view code, std::string_view replacement) {
  const auto at = pattern.find(code);
  return at == std::string::npos ? pattern : pattern.replace(at, code.size(), replacement);
}

/// cctz would read a missing year as 1970, and ignore a zone's name or a week, all in silence.
void check_pattern(std::string_view pattern) {
  if (!has_any(pattern, {"%Y", "%y", "%E4Y", "%F", "%D", "%s"})) {
    throw UsageError{"--time-format needs a year, such as %Y"};
  }
  if (has_any(pattern, {"%Z"})) {
    throw UsageError{"--time-format can't use %Z: spell the zone's name out in it, and give --tz"};
  }
  if (has_any(pattern, {"%U", "%W", "%V", "%G", "%g", "%C"})) {
    throw UsageError{
        "--time-format can't use weeks or centuries; it needs a month and a day, or %j"};
  }
  if (has_any(pattern, {"%I"}) && !has_any(pattern, {"%p"})) {
    throw UsageError{"--time-format needs %p with %I; the 24-hour clock is %H"};
  }
}

/// By the C library, since cctz ignores `%j`.
std::optional<Instant> parse_with_day_of_year(const std::string& pattern, const std::string& text) {
  std::tm parts{};
  if (strptime(text.c_str(), pattern.c_str(), &parts) != text.c_str() + text.size())
    return std::nullopt;
  const std::chrono::seconds offset{parts.tm_gmtoff};
  return Instant{std::chrono::seconds{timegm(&parts)} - offset};
}

}  // namespace

// cctz gives `%Y` every digit in a row, and `%E4Y` just four. It ignores `%p` beside `%H`.
TimeFormat::TimeFormat(std::string pattern)
    : pattern_(std::move(pattern)),
      parsed_pattern_(
          with_code(with_code(with_code(pattern_, "%f", "%E*f"), "%Y", "%E4Y"), "%*", "")),
      has_offset_(has_any(pattern_, {"%z", "%Ez", "%E*z", "%s"})),
      ignores_rest_(pattern_.ends_with("%*")) {
  check_pattern(pattern_);
  const auto spelled_out = with_code(with_code(parsed_pattern_, "%T", "%H:%M:%S"), "%R", "%H:%M");
  if (has_any(pattern_, {"%p"})) with_twelve_hours_ = with_code(spelled_out, "%H", "%I");
  if (pattern_.ends_with(" %H%M")) packed_clock_digits_ = 4;
  if (pattern_.ends_with(" %H%M%S")) packed_clock_digits_ = 6;
}

std::optional<std::string> TimeFormat::to_iso(const std::string& text) const {
  auto time = parse_whole(text);
  for (auto size = text.size(); ignores_rest_ && !time && size-- > 0;) {
    if (!is_digit(text[size])) time = parse_whole(text.substr(0, size));
  }
  if (!time) return std::nullopt;
  auto iso = to_text(*time);
  if (!has_offset_) iso.pop_back();
  return iso;
}

std::optional<Instant> TimeFormat::parse_whole(std::string text) const {
  // A clock that was a number has lost its zeros, and 130 is not 13:00.
  const auto clock = text.rfind(' ') + 1;
  if (text.size() - clock < packed_clock_digits_)
    text.insert(clock, packed_clock_digits_ - (text.size() - clock), '0');
  if (has_any(pattern_, {"%j"})) return parse_with_day_of_year(with_code(pattern_, "%*", ""), text);
  cctz::time_point<std::chrono::microseconds> time;
  const auto parses = [&](const std::string& pattern) {
    return cctz::parse(pattern, text, cctz::utc_time_zone(), &time);
  };
  const bool fits = (with_twelve_hours_ && parses(*with_twelve_hours_)) || parses(parsed_pattern_);
  return fits ? std::optional{std::chrono::floor<Duration>(time)} : std::nullopt;
}

TimeFormat TimeFormat::swapped() const {
  auto pattern = pattern_;
  const auto day = pattern.find("%d");
  const auto month = pattern.find("%m");
  if (day != std::string::npos && month != std::string::npos)
    std::swap(pattern[day + 1], pattern[month + 1]);
  return TimeFormat{pattern};
}

}  // namespace riffle::cli
