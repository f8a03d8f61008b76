#include "cli/import/time_parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "cli/import/table/column_type.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t iso_date_size = std::string_view{"2021-01-13"}.size();
constexpr std::size_t least_epoch_digits = 9;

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

ParsedTime from_epoch(std::string_view digits) {
  const auto time = TimeReader::from_number(digits, TimeUse::report, "time");
  if (std::ranges::any_of(digits, is_letter)) return {time};
  const auto whole = digits.substr(0, digits.find('.'));
  if (whole.size() <= 10) return {time, has_digits_past(digits, 3)};
  const auto finer_digits =
      whole.substr(std::min(std::to_string(epoch_milliseconds(time)).size(), whole.size()));
  return {time, finer_digits.find_first_not_of('0') != std::string_view::npos ||
                    has_digits_past(digits, 0)};
}

std::string packed_date_complaint(std::string_view digits) {
  return fmt::format(
      "{} could be a date or an epoch number; for a date, give {}, and otherwise --time-format %s",
      cite(digits), time_format_advice(digits));
}

/// Only a date that would be a very unlikely epoch number fails alone. For others, the column
/// decides.
ParsedTime from_bare_number(std::string_view digits) {
  const bool is_unlikely = digits.size() == 8 || digits.size() == 12;
  if (is_unlikely && packed_date_format(digits).value_or("").starts_with("%Y")) {
    throw bad_field("time", packed_date_complaint(digits));
  }
  return from_epoch(digits);
}

Error unusual_form(std::string_view text) {
  constexpr double days_to_1970 = 25'569;
  constexpr double days_to_2100 = 73'051;
  const auto number = to_number<double>(with_decimal_point(text));
  if (number > days_to_2100 && std::ranges::any_of(text, is_letter)) {
    return bad_field("time", cite(text) +
                                 " may be an epoch number that has lost digits; save it in full, "
                                 "or if it has them all, give --time-format %s");
  }
  if (number >= days_to_1970 && number < days_to_2100) {
    return bad_field("time", cite(text) +
                                 " looks like a spreadsheet's count of days; format the column as "
                                 "yyyy-mm-dd hh:mm:ss and save it again, or if it counts seconds, "
                                 "give --time-format %s");
  }
  return bad_field("time", fmt::format("{} is in no usual form; describe it with {}", cite(text),
                                       time_format_advice(text)));
}

}  // namespace

TimeParser::TimeParser(Zone zone, const std::optional<std::string>& format)
    : reader_{zone, {}}, is_epoch_(format == "%s") {
  if (format && !is_epoch_) format_.emplace(*format);
}

std::optional<std::string> TimeParser::respelled(std::string_view text) const {
  const bool takes_meridiem = !format_ || format_->pattern().ends_with("%p");
  return takes_meridiem ? with_plain_meridiem(text) : std::nullopt;
}

void TimeParser::observe(std::string_view text) {
  const auto plain = respelled(text);
  if (plain) text = *plain;
  if (!format_) spans_.add(text);
  if (format_) {
    observe_by_format(text);
  } else if (is_epoch_ || is_plain_iso(text)) {
    return;
  } else if (std::ranges::all_of(text, is_digit)) {
    packed_dates_.add(text, packed_date_format(text).has_value());
  } else if (const auto time = to_written_time(text)) {
    learn(*time, text);
  }
}

// With the day and the month the wrong way round, the first twelve days of each month would fit.
void TimeParser::observe_by_format(std::string_view text) {
  if (is_format_proved_ || text.substr(0, iso_date_size) == last_date_) return;
  last_date_ = text.substr(0, iso_date_size);
  const std::string whole{text};
  const bool fits = format_->to_iso(whole).has_value();
  if (format_->swapped().to_iso(whole).has_value() == fits) return;
  if (fits) {
    is_format_proved_ = true;
  } else if (only_swapped_.empty()) {
    only_swapped_ = whole;
  }
}

void TimeParser::learn(const WrittenTime& time, std::string_view text) {
  if (!time.has_century && short_year_.empty()) short_year_ = text;
  if (!time.may_be_swapped || time.day == time.month || std::min(time.day, time.month) > 12) return;
  auto& example = time.month > 12 ? month_first_ : either_way_;
  if (auto& kept = time.day > 12 ? day_first_ : example; kept.empty()) kept = text;
}

bool TimeParser::is_undecided() const {
  return !short_year_.empty() ||
         (!either_way_.empty() && day_first_.empty() == month_first_.empty());
}

void TimeParser::check_order() const {
  if (!is_undecided()) return;
  const bool lacks_century = !short_year_.empty();
  const auto& example = lacks_century ? short_year_ : either_way_;
  throw AmbiguousTime{fmt::format(
      "{} {}; say with {}", cite(example),
      lacks_century ? "does not show which part is the year" : "could be day-first or month-first",
      time_format_advice(example, std::array{day_first_, month_first_}))};
}

void TimeParser::conclude() const {
  if (packed_dates_.lead > 0) throw AmbiguousTime{packed_date_complaint(packed_dates_.example)};
  if (const auto span = spans_.example()) {
    const auto start = span->substr(0, span->rfind('-') + 1);
    throw AmbiguousTime{
        fmt::format("{} is rather a span than a time with a UTC offset; for its start, give {}",
                    cite(*span), time_format_advice(start, std::array{day_first_, month_first_}))};
  }
  if (!only_swapped_.empty() && !is_format_proved_) {
    throw AmbiguousTime{
        fmt::format("{} has its day and its month the other way round; give --time-format {}",
                    cite(only_swapped_), shell_word(format_->swapped().pattern()))};
  }
  check_order();
}

ParsedTime TimeParser::from_text(std::string_view text) {
  const auto plain = respelled(text);
  if (plain) text = *plain;
  try {
    return read(text);
  } catch (const Error& error) {
    if (const auto time = read_end_of_day(text)) return *time;
    const bool is_ambiguous = dynamic_cast<const AmbiguousTime*>(&error) != nullptr;
    if (!format_ && !is_ambiguous && has_more_than_a_time(text)) throw unusual_form(text);
    throw;
  }
}

// Which 24 is the hour is found by trying, so that this works for every form.
std::optional<ParsedTime> TimeParser::read_end_of_day(std::string_view text) try {
  const auto at = text.rfind("24");
  if (at == std::string_view::npos ||
      text.find_first_not_of("0:.Z", at + 2) != std::string_view::npos)
    return std::nullopt;
  const auto at_hour = [&](const char* hour) {
    return read(std::string{text}.replace(at, 2, hour)).instant;
  };
  constexpr std::chrono::hours one_hour{1};
  const auto last_hour = at_hour("23");
  if (last_hour - at_hour("22") != one_hour) return std::nullopt;
  return ParsedTime{last_hour + one_hour};
} catch (const Error&) {
  return std::nullopt;
}

ParsedTime TimeParser::read(std::string_view text) {
  if (format_) return from_iso(iso_by_format(text), has_digits_past(text, 3));
  if (is_plain_iso(text) && !is_epoch_) return from_iso(text, has_digits_past(text, 3));
  const auto leading_digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  if (!is_epoch_ && std::cmp_less(leading_digits, least_epoch_digits)) {
    return from_iso(iso_as_written(text),
                    text.find(':') != std::string_view::npos && has_digits_past(text, 3));
  }
  return from_number(with_decimal_point(text));
}

ParsedTime TimeParser::from_number(std::string_view digits) {
  if (format_) return from_text(digits);
  return is_epoch_ ? from_epoch(digits) : from_bare_number(digits);
}

std::string TimeParser::iso_by_format(std::string_view text) const {
  if (auto iso = format_->to_iso(std::string{text})) return std::move(*iso);
  throw bad_field("time", fmt::format("{} does not fit the format; try {}", cite(text),
                                      time_format_advice(text)));
}

std::string TimeParser::iso_as_written(std::string_view text) {
  auto time = to_written_time(text);
  if (!time) throw unusual_form(text);
  learn(*time, text);
  check_order();
  const bool month_first = time->month > 12 || (time->day <= 12 && !month_first_.empty());
  if (time->may_be_swapped && month_first) std::swap(time->day, time->month);
  return time->as_iso();
}

ParsedTime TimeParser::from_iso(std::string_view iso, bool was_finer) try {
  if (!has_used_zone_)
    has_used_zone_ =
        !iso.ends_with('Z') && iso.find_first_of("+-", iso_date_size) == std::string_view::npos;
  return {reader_.from_text(iso, TimeUse::report, "time"), was_finer};
} catch (const Error&) {
  constexpr std::chrono::hours longest_step{3};
  const auto earlier = reader_.from_text(iso, TimeUse::bound, "time");
  const auto step_back = zone().offset_at(earlier) - zone().offset_at(earlier + longest_step);
  if (step_back <= Duration{0} || !is_report_time(earlier)) throw;
  return {earlier, was_finer, step_back};
}

}  // namespace riffle::cli
