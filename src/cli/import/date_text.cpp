#include "cli/import/date_text.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/zone.hpp"

namespace riffle::cli {
namespace {

constexpr auto month_names =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto weekday_names = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

struct DateScanner {
  std::string_view rest;

  std::string_view take(bool (*belongs)(char)) { return take_while(rest, belongs); }

  bool skip(std::string_view word) {
    const bool found = equal_ignoring_case(rest.substr(0, word.size()), word);
    if (found) rest.remove_prefix(word.size());
    return found;
  }

  /// Newer systems put a narrow no-break space before AM and PM.
  void skip_spaces() {
    while (skip(" ") || skip("\u00A0") || skip("\u202F")) {
    }
  }

  /// A number or a word of the date, and the punctuation after it.
  std::string_view take_part() {
    auto part = take(is_digit);
    if (part.empty()) part = take(is_letter);
    take([](char c) { return c == '-' || c == '/' || c == '.' || c == ',' || c == ' '; });
    return part;
  }
};

/// From 1, by the name in full or its first three letters or more; else 0.
template <std::size_t count>
int place_among(const std::array<std::string_view, count>& names, std::string_view word) {
  const auto* found = std::ranges::find_if(names, [&](std::string_view name) {
    return word.size() >= 3 && equal_ignoring_case(name.substr(0, word.size()), word);
  });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

std::optional<WrittenTime> take_date(DateScanner& scanner) {
  auto first = scanner.take_part();
  if (place_among(weekday_names, first) != 0) first = scanner.take_part();
  auto month = scanner.take_part();
  auto last = scanner.take_part();
  const bool year_first = first.size() == 4 && is_digit(first[0]);
  if (place_among(month_names, first) != 0) std::swap(first, month);
  const auto [year, day] = year_first ? std::pair{first, last} : std::pair{last, first};
  const auto month_number = to_number<int>(month);
  const WrittenTime time{.year = to_number<int>(year).value_or(-1),
                         .month = month_number.value_or(place_among(month_names, month)),
                         .day = to_number<int>(day).value_or(0),
                         .may_be_swapped = month_number && !year_first,
                         .has_century = year.size() == 4};
  const bool fits = time.year >= 0 && (year.size() == 2 || year.size() == 4) && time.month >= 1 &&
                    time.month <= 31 && time.day >= 1 && time.day <= 31;
  return fits ? std::optional{time} : std::nullopt;
}

/// Takes `UTC`, `+01:00`, or an offset with a zone's name before or after it, and gives it as
/// ISO 8601 does. Any other name alone may stand for several offsets.
std::optional<std::string> take_offset(DateScanner& scanner) {
  const auto name = scanner.take(is_letter);
  scanner.skip_spaces();
  const auto offset =
      scanner.take([](char c) { return is_digit(c) || c == '+' || c == '-' || c == ':'; });
  if (offset.empty()) {
    if (name.empty()) return "";
    const auto is = [name](auto word) { return equal_ignoring_case(name, word); };
    return is("UTC") || is("GMT") || is("Z") ? std::optional<std::string>{"Z"} : std::nullopt;
  }
  if (std::ranges::none_of(scanner.rest, is_digit)) scanner.rest = {};
  return to_utc_offset(offset) ? std::optional<std::string>{offset} : std::nullopt;
}

/// From columns of their own, joined by spaces: the hour, and perhaps the minute and the second.
std::optional<std::string> take_spaced_clock(DateScanner& scanner) {
  std::array<int, 3> parts{};
  for (auto& part : parts) {
    const auto digits = scanner.take(is_digit);
    if (digits.size() > 2) return std::nullopt;
    part = to_number<int>(digits).value_or(0);
    scanner.skip_spaces();
  }
  if (!scanner.rest.empty()) return std::nullopt;
  return fmt::format("T{:02}:{:02}:{:02}", parts[0], parts[1], parts[2]);
}

std::optional<std::string> take_clock(DateScanner& scanner) {
  scanner.skip("T");
  auto hour = to_number<int>(scanner.take(is_digit));
  const auto rest =
      scanner.take([](char c) { return is_digit(c) || c == ':' || c == '.' || c == ','; });
  scanner.skip_spaces();
  if (!hour || !rest.starts_with(':')) return std::nullopt;
  if (const bool afternoon = scanner.skip("PM"); afternoon || scanner.skip("AM")) {
    if (*hour < 1 || *hour > 12) return std::nullopt;
    hour = *hour % 12 + (afternoon ? 12 : 0);
    scanner.skip_spaces();
  }
  const auto offset = take_offset(scanner);
  if (!offset || !scanner.rest.empty()) return std::nullopt;
  return fmt::format("T{:02}{}{}", *hour, rest, *offset);
}

struct PackedForm {
  std::size_t digits;
  std::string_view pattern;
};

/// A year of two digits counts only from 20 to 29, which as epoch numbers would lie in the 1970s or
/// after 2033.
constexpr auto packed_forms = std::to_array<PackedForm>({{8, "%Y%m%d"},
                                                         {10, "%Y%m%d%H"},
                                                         {12, "%Y%m%d%H%M"},
                                                         {14, "%Y%m%d%H%M%S"},
                                                         {16, "%Y%m%d%H%M%S%f"},
                                                         {17, "%Y%m%d%H%M%S%f"},
                                                         {10, "%y%m%d%H%M"},
                                                         {12, "%y%m%d%H%M%S"}});

/// Two digits each, of which the hour may be lacking.
bool is_month_day_and_hour(std::string_view digits) {
  const auto month = digits.substr(0, 2);
  const auto day = digits.substr(2, 2);
  return month >= "01" && month <= "12" && day >= "01" && day <= "31" &&
         digits.substr(4, 2) <= "24";
}

/// From `10:15`, `1015` or `10`.
std::optional<std::chrono::minutes> to_time_of_day(std::string_view text) {
  const bool has_colon = text.size() == 5 && text[2] == ':';
  if (text.size() != 2 && text.size() != 4 && !has_colon) return std::nullopt;
  const auto hours = to_number<unsigned>(text.substr(0, 2));
  const auto minutes = text.size() == 2 ? 0 : to_number<unsigned>(text.substr(text.size() - 2));
  if (!hours || !minutes || *hours > 24 || *minutes > 59) return std::nullopt;
  return std::chrono::hours{*hours} + std::chrono::minutes{*minutes};
}

/// Whether one begins where the other ends. The offsets of one zone would be equal.
bool adjoin(const ClockSpan& a, const ClockSpan& b) {
  constexpr std::chrono::hours day{24};
  return a.end != b.end && (a.end % day == b.start || b.end % day == a.start);
}

}  // namespace

std::string WrittenTime::as_iso() const {
  return fmt::format("{:04}-{:02}-{:02}{}", year, month, day, clock);
}

std::optional<WrittenTime> to_written_time(std::string_view text) {
  DateScanner scanner{text};
  auto time = take_date(scanner);
  if (!time || scanner.rest.empty()) return time;
  const bool is_spaced = std::ranges::all_of(text, [](char c) { return is_digit(c) || c == ' '; });
  auto clock =
      is_spaced && !time->may_be_swapped ? take_spaced_clock(scanner) : take_clock(scanner);
  if (!clock) return std::nullopt;
  time->clock = std::move(*clock);
  return time;
}

bool is_month_name(std::string_view word) { return place_among(month_names, word) != 0; }

bool is_weekday_name(std::string_view word) { return place_among(weekday_names, word) != 0; }

std::optional<std::string> with_plain_meridiem(std::string_view text) {
  if (text.empty() || is_digit(text.back()) || text.back() == 'Z') return std::nullopt;
  const auto clock = text.substr(0, text.find_last_of("0123456789") + 1);
  auto word = to_lower_case(text.substr(clock.size()));
  const bool has_stops = word.find('.') != std::string::npos;
  std::erase_if(word, [](char c) { return !is_letter(c); });
  const bool is_meridiem =
      word == "a" || word == "p" || (has_stops && (word == "am" || word == "pm"));
  if (!is_meridiem) return std::nullopt;
  return std::string{clock}.append(word.front() == 'a' ? " AM" : " PM");
}

std::optional<std::string_view> packed_date_format(std::string_view digits) {
  if (!std::ranges::all_of(digits, is_digit)) return std::nullopt;
  const auto* found = std::ranges::find_if(packed_forms, [digits](const PackedForm& form) {
    const bool has_century = form.pattern.starts_with("%Y");
    const bool has_year = has_century ? digits.starts_with("19") || digits.starts_with("20")
                                      : digits.starts_with('2');
    return form.digits == digits.size() && has_year &&
           is_month_day_and_hour(digits.substr(has_century ? 4 : 2));
  });
  return found == packed_forms.end() ? std::nullopt : std::optional{found->pattern};
}

bool looks_like_time(std::string_view text) {
  const auto number = to_number<double>(text).value_or(0);
  return (number >= 1e9 && number < 4.3e9) || (number >= 1e12 && number < 4.3e12) ||
         to_written_time(text);
}

std::optional<ClockSpan> ClockSpan::at_end_of(std::string_view text) {
  const auto dash = text.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto end_text = text.substr(dash + 1);
  const auto end = to_time_of_day(end_text);
  if (!end) return std::nullopt;

  text = text.substr(0, dash);
  const bool is_spaced = text.ends_with(' ');
  if (is_spaced) text.remove_suffix(1);
  if (text.size() <= end_text.size()) return std::nullopt;
  const auto start = to_time_of_day(text.substr(text.size() - end_text.size()));
  text.remove_suffix(end_text.size());
  if (!start || (text.back() != ' ' && text.back() != 'T')) return std::nullopt;
  return ClockSpan{*start, *end, end_text.size() > 2, is_spaced || text.back() == 'T'};
}

bool ClockSpan::is_short() const {
  return !is_written_like_offset && end > start && end - start <= std::chrono::hours{1};
}

// Without minutes, `10-15` may also be a quarter past ten.
bool ClockSpan::cannot_be_offset() const {
  return has_minutes && end > start && end > std::chrono::hours{12};
}

void SpanSurvey::add(std::string_view text) {
  const auto span = ClockSpan::at_end_of(text);
  short_lead_ += span && span->is_short() ? 1 : -1;
  if (!span) return;
  if (example_.empty()) example_ = text;
  is_proved_ |= span->cannot_be_offset();
  if (previous_ && (span->start != previous_->start || span->end != previous_->end))
    adjoining_lead_ += adjoin(*span, *previous_) ? 1 : -1;
  previous_ = span;
}

std::optional<std::string> SpanSurvey::example() const {
  const bool has_spans = is_proved_ || short_lead_ > 0 || adjoining_lead_ > 0;
  return has_spans ? std::optional{example_} : std::nullopt;
}

}  // namespace riffle::cli
