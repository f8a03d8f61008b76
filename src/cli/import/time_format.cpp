#include "cli/import/time_format.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>
#include <initializer_list>
#include <vector>

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/import/date_text.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/zone.hpp"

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

/// Whether a word is in capitals, as the name of a zone such as `CEST` is, and is no part of a
/// date.
bool may_be_zone_name(std::string_view word);

/// Whether any run of letters in `text` passes the test.
bool has_word(std::string_view text, bool (*test)(std::string_view));

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_meridiem_word(std::string_view word) {
  return equal_ignoring_case(word, "AM") || equal_ignoring_case(word, "PM");
}

bool is_span_word(std::string_view word) {
  constexpr auto words = std::to_array<std::string_view>({"to", "until", "till", "through", "bis"});
  return std::ranges::count(words, to_lower_case(word)) > 0;
}

bool has_span_sign(std::string_view text) {
  constexpr auto signs = std::to_array<std::string_view>({"–", "—", "--", "~", "～", "..", "→"});
  return std::ranges::any_of(signs, std::bind_front(has_text, text));
}

/// As the `h` of `10h15m20` does, and the `時` of `10時15分20秒`.
bool begins_with_unit(std::string_view gap) {
  return !gap.empty() && (is_letter(gap.front()) || gap.front() == '\'' ||
                          static_cast<unsigned char>(gap.front()) >= 0x80);
}

/// Goes through a time once, and writes a code for each of its parts. The text between two parts,
/// called a gap, goes into the pattern as it is.
class PatternWriter {
public:
  PatternWriter(std::string_view text, std::string_view date_order)
      : rest_(text), date_codes_(date_order) {}

  std::optional<std::string> write() && {
    while (!rest_.empty() && is_possible_) {
      if (is_at_second_date() || rest_ == "-") {
        pass_over_rest();
      } else if (is_digit(rest_.front())) {
        add_number(take_while(rest_, is_digit));
      } else if (is_letter(rest_.front())) {
        add_word(take_while(rest_, is_letter));
      } else if (!try_offset()) {
        is_possible_ = !rest_.starts_with('%');
        gap_ += rest_.front();
        rest_.remove_prefix(1);
      }
    }
    return is_possible_ && date_codes_.empty() ? std::optional{pattern_ + gap_} : std::nullopt;
  }

private:
  bool has_written(std::string_view code) const { return has_text(pattern_, code); }
  std::string_view text_so_far() const { return {text_.begin(), rest_.begin()}; }

  void add_code(std::string_view code) {
    if (code == "%M") gap_before_minutes_ = gap_;
    pattern_.append(gap_).append(code);
    gap_.clear();
  }

  // In `1:00-2:00 PM`, the start does not say which half of the day it is in.
  void pass_over_rest() {
    is_possible_ = has_written("%p") || !has_word(rest_, is_meridiem_word);
    gap_ = gap_.starts_with(' ') ? " " : "";
    add_code("%*");
    rest_ = {};
  }

  /// A run of digits may hold several parts. The clock may come before the date has ended.
  void add_number(std::string_view digits) {
    const bool is_in_clock = rest_.starts_with(':') || gap_.ends_with(':') || date_codes_.empty();
    if (is_in_clock && !continues_clock(digits)) {
      const bool has_whole_time = has_written("%M") || is_gap_in_span();
      pass_over_rest();
      is_possible_ &= has_whole_time;
      return;
    }
    const bool has_century = digits.size() == 4 || digits.size() >= 8;
    if (digits.size() == 4 && !is_in_clock) is_possible_ = date_codes_.front() == 'y';
    while (!digits.empty() && is_possible_) {
      auto& codes = is_in_clock || date_codes_.empty() ? clock_codes_ : date_codes_;
      is_possible_ = !codes.empty();
      if (!is_possible_) return;
      const char code = codes.front();
      codes.remove_prefix(1);
      const bool is_long_year = code == 'y' && has_century;
      add_code(std::string{'%', is_long_year ? 'Y' : code});
      if (code == 'f') return;
      digits.remove_prefix(std::min<std::size_t>(is_long_year ? 4 : 2, digits.size()));
    }
  }

  /// Whether these digits, after the gap, are the next part of this time and not of a second one.
  bool continues_clock(std::string_view digits) const {
    if (clock_codes_.empty()) return false;
    if (clock_codes_.front() == 'H') return rest_.starts_with(':') || !is_gap_in_span();
    if (clock_codes_.front() == 'f') {
      const bool is_milliseconds = gap_.size() == 1 && gap_ != " " && digits.size() % 3 == 0;
      return gap_ == "." || gap_ == "," || is_milliseconds;
    }
    if (digits.size() > 2 || is_gap_in_span()) return false;
    return clock_codes_.front() == 'M' || gap_ == gap_before_minutes_ ||
           (begins_with_unit(gap_) && begins_with_unit(gap_before_minutes_));
  }

  /// Whether the gap is one that leads to the end of a span. A spaced dash may also lead from a
  /// date to its clock.
  bool is_gap_in_span() const {
    const bool has_clock = clock_codes_.size() < all_clock_codes.size();
    return has_word(gap_, is_span_word) || has_span_sign(gap_) ||
           (has_text(gap_, "/") && !has_written("/")) ||
           (has_clock && gap_.size() > 1 && has_text(gap_, "-"));
  }

  /// Whether a date without a clock is followed by a later one in the same form.
  bool is_at_second_date() const {
    constexpr std::size_t longest_gap = 12;
    constexpr std::size_t longest_date = 40;
    if (!date_codes_.empty() || clock_codes_ != all_clock_codes || gap_.size() > longest_gap)
      return false;
    // With a short year, `13.05.24 14.05.24` is sooner a date and a clock.
    if (!has_written("%Y") && (gap_ == " " || has_written(gap_))) return false;
    const TimeFormat date{pattern_ + "%*"};
    const auto first = date.to_iso(std::string{text_so_far()});
    const auto second = date.to_iso(std::string{rest_.substr(0, longest_date)});
    return first && second >= first && std::stoi(*second) <= std::stoi(*first) + 1;
  }

  void add_word(std::string_view word) {
    if (is_month_name(word) && !date_codes_.empty()) {
      is_possible_ = date_codes_.starts_with('m');
      date_codes_.remove_prefix(1);
      add_code("%b");
    } else if (is_weekday_name(word) && !is_gap_in_span()) {
      add_code("%a");
    } else if (is_meridiem_word(word)) {
      const auto hour = pattern_.find("%H");
      is_possible_ = hour != std::string::npos;
      if (is_possible_) pattern_.replace(hour, 2, "%I");
      add_code("%p");
      clock_codes_ = {};
    } else if (word == "Z" && has_written("%H")) {
      add_offset("%Ez");
    } else if (date_codes_.empty() && (is_month_name(word) || is_weekday_name(word) ||
                                       (rest_.empty() && may_be_zone_name(word)))) {
      pass_over_rest();
    } else {
      gap_ += word;
    }
  }

  // A dash that the clock has too, as in 2021-01-13-08-18-24, begins no offset.
  bool try_offset() {
    const bool has_sign =
        rest_.starts_with('+') || (rest_.starts_with('-') && gap_before_minutes_ != "-");
    if (!has_sign || !has_written("%M")) return false;
    const auto offset = rest_.substr(0, rest_.find_first_not_of("0123456789:", 1));
    const auto after = rest_.substr(offset.size());
    if (!to_utc_offset(offset) || (offset.starts_with('-') && is_end_of_span(offset, after)))
      return false;
    rest_ = after;
    add_offset(has_text(offset, ":") ? "%Ez" : "%z");
    return true;
  }

  /// For what reads as an offset behind UTC. One that more follows must be followed by a time.
  bool is_end_of_span(std::string_view offset, std::string_view after) const {
    const auto span = ClockSpan::at_end_of({text_.begin(), offset.end()});
    if (span && span->is_short()) return true;
    const bool lacks_date = date_codes_.size() == 3;
    if (lacks_date || *to_utc_offset(offset) < -std::chrono::hours{12}) return true;
    const bool lacks_minutes = offset.size() == std::string_view{"-05"}.size();
    return !after.empty() && (lacks_minutes || std::ranges::none_of(after, is_digit));
  }

  void add_offset(std::string_view code) {
    add_code(code);
    clock_codes_ = {};
    if (date_codes_.empty() && !rest_.empty()) pass_over_rest();
  }

  static constexpr std::string_view all_clock_codes = "HMSf";

  std::string_view rest_;
  std::string_view text_ = rest_;
  /// The codes that are still to be written.
  std::string_view date_codes_;
  std::string_view clock_codes_ = all_clock_codes;
  /// Up to the last code. The gap is the text since then.
  std::string pattern_;
  std::string gap_;
  std::string gap_before_minutes_;
  bool is_possible_ = true;
};

/// The pattern for `--time-format` that reads the first time in `text`, and passes over whatever
/// follows it, such as the end of a span. `date_order` is `dmy`, `mdy` or `ymd`, and there is no
/// pattern if the date can't be in that order. A dash at the end of `text` stands for a span's end.
std::optional<std::string> pattern_of_time(std::string_view text, std::string_view date_order) {
  constexpr std::size_t longest_time = 200;
  if (text.size() > longest_time) return std::nullopt;
  return PatternWriter{text, date_order}.write();
}

bool may_be_zone_name(std::string_view word) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return word.size() >= 3 && std::ranges::all_of(word, is_capital) && !is_month_name(word) &&
         !is_weekday_name(word);
}

bool has_word(std::string_view text, bool (*test)(std::string_view)) {
  while (!text.empty()) {
    take_while(text, std::not_fn(is_letter));
    if (test(take_while(text, is_letter))) return true;
  }
  return false;
}

/// Whether it gives a date that a logger may have written.
bool fits(const TimeFormat& format, const std::string& text) {
  const auto iso = format.to_iso(text);
  return iso && *iso >= "1970" && *iso < "2107";
}

std::vector<TimeFormat> formats_that_fit(const std::string& text) {
  if (const auto packed = packed_date_format(text)) return {TimeFormat{std::string{*packed}}};
  std::vector<TimeFormat> formats;
  for (const auto* order : {"dmy", "mdy", "ymd"}) {
    const auto pattern = pattern_of_time(text, order);
    if (pattern && fits(TimeFormat{*pattern}, text)) formats.emplace_back(*pattern);
  }
  return formats;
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
  const bool needs_zone = has_word(text, may_be_zone_name) && !formats.front().has_offset();
  return fmt::format("{}{}", fmt::join(choices, ", or "),
                     needs_zone ? ", and give its zone with --tz" : "");
}

bool has_more_than_a_time(std::string_view text) {
  return std::ranges::any_of(formats_that_fit(std::string{text}),
                             [](const TimeFormat& format) { return format.ignores_rest(); });
}

}  // namespace riffle::cli
