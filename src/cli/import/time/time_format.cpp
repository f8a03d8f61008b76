#include "riffle/cli/import/time/time_format.hpp"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/time.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/import/time/date_text.hpp"

namespace riffle::cli {
namespace {

bool has_any(std::string_view pattern, std::initializer_list<std::string_view> codes) {
  return std::ranges::any_of(codes, [&](auto code) { return pattern.find(code) != pattern.npos; });
}

std::string with_code(std::string pattern, std::string_view code, std::string_view replacement) {
  const auto at = pattern.find(code);
  return at == std::string::npos ? pattern : pattern.replace(at, code.size(), replacement);
}

/// cctz would read a missing year as 1970 and ignore a zone's name, both in silence.
void check_pattern(std::string_view pattern) {
  if (!has_any(pattern, {"%Y", "%y", "%E4Y", "%F", "%D", "%s"})) {
    throw UsageError{"--time-format needs a year, such as %Y"};
  }
  if (has_any(pattern, {"%Z"})) {
    throw UsageError{"--time-format can't use %Z: spell the zone's name out in it, and give --tz"};
  }
  if (has_any(pattern, {"%I"}) && !has_any(pattern, {"%p"})) {
    throw UsageError{"--time-format needs %p with %I; the 24-hour clock is %H"};
  }
}

/// Spells a time as a pattern, given the order in which it has its day, its month and its year.
class PatternWriter {
public:
  PatternWriter(std::string_view text, std::string_view date_order)
      : rest_(text), codes_(std::string{date_order} + "HMSf") {}

  std::string write() && {
    while (!rest_.empty()) {
      if (is_digit(rest_.front())) {
        add_number(take(is_digit));
      } else if (is_letter(rest_.front())) {
        add_word(take(is_letter));
      } else {
        add_mark();
      }
    }
    return has_any(pattern_, {"%p"}) ? with_code(pattern_, "%H", "%I") : pattern_;
  }

private:
  static constexpr std::size_t date_parts = 3;

  std::string_view take(bool (*belongs)(char)) {
    const std::string_view run{rest_.begin(), std::ranges::find_if_not(rest_, belongs)};
    rest_.remove_prefix(run.size());
    return run;
  }

  /// A run of digits may hold several parts.
  void add_number(std::string_view digits) {
    const bool has_century = digits.size() == 4 || digits.size() >= 8;
    while (!digits.empty() && next_ < codes_.size()) {
      const char code = codes_[next_++];
      const bool is_long_year = code == 'y' && has_century;
      (pattern_ += '%') += is_long_year ? 'Y' : code;
      if (code == 'f') return;
      digits.remove_prefix(std::min<std::size_t>(is_long_year ? 4 : 2, digits.size()));
    }
    pattern_ += digits;
  }

  void add_word(std::string_view word) {
    if (next_ < date_parts && codes_[next_] == 'm' && is_month_name(word)) {
      pattern_ += "%b";
      ++next_;
    } else if (is_weekday_name(word)) {
      pattern_ += "%a";
    } else {
      pattern_ += equal_ignoring_case(word, "AM") || equal_ignoring_case(word, "PM") ? "%p" : word;
    }
  }

  // A dash that the date has too, as in 2021-01-13-08-18-24, begins no offset.
  void add_mark() {
    const bool is_sign =
        rest_.starts_with('+') || (rest_.starts_with('-') && has_any(pattern_, {":"}));
    if (is_sign && next_ > date_parts + 1) {
      pattern_ += has_any(rest_, {":"}) ? "%Ez" : "%z";
      rest_ = {};
      return;
    }
    pattern_ += rest_.front();
    rest_.remove_prefix(1);
  }

  std::string_view rest_;
  std::string codes_;
  std::size_t next_ = 0;
  std::string pattern_;
};

/// Whether it gives a date that a logger may have written.
bool fits(const TimeFormat& format, const std::string& text) {
  const auto iso = format.to_iso(text);
  return iso && *iso >= "1970" && *iso < "2107";
}

std::vector<TimeFormat> formats_that_fit(const std::string& text) {
  if (has_any(text, {"%"})) return {};
  if (const auto packed = packed_date_format(text)) return {TimeFormat{std::string{*packed}}};
  std::vector<TimeFormat> formats;
  for (const auto* order : {"dmy", "mdy", "ymd"}) {
    auto pattern = PatternWriter{text, order}.write();
    const bool is_date = has_any(pattern, {"%Y", "%y"}) && has_any(pattern, {"%d"});
    if (!is_date) continue;
    if (TimeFormat format{std::move(pattern)}; fits(format, text))
      formats.push_back(std::move(format));
  }
  return formats;
}

/// It would be in the pattern as plain letters, and so count for nothing.
bool ends_in_zone_name(std::string_view text) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return text.size() > 3 && std::ranges::all_of(text.substr(text.size() - 3), is_capital);
}

}  // namespace

// cctz gives `%Y` every digit in a row, and `%E4Y` just four. It ignores `%p` beside `%H`.
TimeFormat::TimeFormat(std::string pattern)
    : pattern_(std::move(pattern)),
      parsed_pattern_(with_code(with_code(pattern_, "%f", "%E*f"), "%Y", "%E4Y")),
      has_offset_(has_any(pattern_, {"%z", "%Ez", "%E*z", "%s"})) {
  check_pattern(pattern_);
  const auto spelled_out = with_code(with_code(parsed_pattern_, "%T", "%H:%M:%S"), "%R", "%H:%M");
  if (has_any(pattern_, {"%p"})) with_twelve_hours_ = with_code(spelled_out, "%H", "%I");
}

std::optional<std::string> TimeFormat::to_iso(const std::string& text) const {
  cctz::time_point<std::chrono::microseconds> time;
  const auto parses = [&](const std::string& pattern) {
    return cctz::parse(pattern, text, cctz::utc_time_zone(), &time);
  };
  if (!(with_twelve_hours_ && parses(*with_twelve_hours_)) && !parses(parsed_pattern_))
    return std::nullopt;
  auto iso = to_text(std::chrono::floor<Duration>(time));
  if (!has_offset_) iso.pop_back();
  return iso;
}

TimeFormat TimeFormat::swapped() const {
  auto pattern = pattern_;
  const auto day = pattern.find("%d");
  const auto month = pattern.find("%m");
  if (day != std::string::npos && month != std::string::npos)
    std::swap(pattern[day + 1], pattern[month + 1]);
  return TimeFormat{pattern};
}

std::string time_format_advice(std::string_view text, std::span<const std::string> others) {
  const std::string example{text};
  auto formats = formats_that_fit(example);
  if (formats.empty()) return "--time-format, which takes a pattern of strftime";
  const auto misses_one = [others](const TimeFormat& format) {
    return std::ranges::any_of(others,
                               [&](auto& other) { return !other.empty() && !fits(format, other); });
  };
  if (!std::ranges::all_of(formats, misses_one)) std::erase_if(formats, misses_one);
  std::vector<std::string> choices;
  for (const auto& format : formats) {
    auto& choice = choices.emplace_back("--time-format " + shell_word(format.pattern()));
    if (formats.size() > 1) choice += " for " + format.to_iso(example).value_or("").substr(0, 10);
  }
  return fmt::format("{}{}", fmt::join(choices, ", or "),
                     ends_in_zone_name(text) ? ", and give its zone with --tz" : "");
}

}  // namespace riffle::cli
