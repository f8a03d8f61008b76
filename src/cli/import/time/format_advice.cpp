#include "riffle/cli/import/time/format_advice.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/cli/import/time/date_text.hpp"
#include "riffle/cli/import/time/time_format.hpp"

namespace riffle::cli {
namespace {

/// The capitals that `text` ends in, if they can be a zone's name such as `CEST`.
std::string_view zone_name_at_end(std::string_view text) {
  const auto name = text.substr(text.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1);
  return name.size() >= 3 && !is_month_name(name) ? name : "";
}

/// Spells a time as a pattern, given the order in which it has its day, its month and its year.
class PatternWriter {
public:
  PatternWriter(std::string_view text, std::string_view date_order)
      : rest_(text), date_codes_(date_order) {}

  /// Nothing if the text can't have its date in that order.
  std::optional<std::string> write() && {
    while (!rest_.empty() && is_possible_) {
      if (is_digit(rest_.front())) {
        add_number(take_while(rest_, is_digit));
      } else if (is_letter(rest_.front())) {
        add_word(take_while(rest_, is_letter));
      } else {
        add_mark();
      }
    }
    return is_possible_ && date_codes_.empty() ? std::optional{pattern_} : std::nullopt;
  }

private:
  /// A run of digits may hold several parts. The clock may come before the date has ended.
  void add_number(std::string_view digits) {
    const bool is_in_clock = rest_.starts_with(':') || pattern_.ends_with(':');
    const bool has_century = digits.size() == 4 || digits.size() >= 8;
    if (digits.size() == 4 && !is_in_clock && !date_codes_.empty())
      is_possible_ = date_codes_.front() == 'y';
    while (!digits.empty() && is_possible_) {
      auto& codes = is_in_clock || date_codes_.empty() ? clock_codes_ : date_codes_;
      is_possible_ = !codes.empty();
      if (!is_possible_) return;
      const char code = codes.front();
      codes.remove_prefix(1);
      const bool is_long_year = code == 'y' && has_century;
      (pattern_ += '%') += is_long_year ? 'Y' : code;
      if (code == 'f') return;
      digits.remove_prefix(std::min<std::size_t>(is_long_year ? 4 : 2, digits.size()));
    }
  }

  void add_word(std::string_view word) {
    const auto hour = pattern_.find("%H");
    if (is_month_name(word)) {
      is_possible_ = date_codes_.starts_with('m');
      if (is_possible_) date_codes_.remove_prefix(1);
      pattern_ += "%b";
    } else if (is_weekday_name(word)) {
      pattern_ += "%a";
    } else if (equal_ignoring_case(word, "AM") || equal_ignoring_case(word, "PM")) {
      is_possible_ = hour != std::string::npos;
      if (is_possible_) pattern_.replace(hour, 2, "%I") += "%p";
    } else {
      pattern_ += rest_.empty() && !zone_name_at_end(word).empty() ? "%*" : word;
    }
  }

  // A dash that the date has too, as in 2021-01-13-08-18-24, begins no offset.
  void add_mark() {
    const bool has_colon = pattern_.find(':') != std::string::npos;
    const bool is_sign = rest_.starts_with('+') || (rest_.starts_with('-') && has_colon);
    if (!is_sign || pattern_.find("%M") == std::string::npos) {
      is_possible_ = !rest_.starts_with('%');
      pattern_ += rest_.front();
      rest_.remove_prefix(1);
      return;
    }
    const bool is_offset = to_utc_offset(rest_) && !is_interval(text_);
    const auto* offset_code = rest_.find(':') == std::string_view::npos ? "%z" : "%Ez";
    pattern_ += is_offset ? offset_code : "%*";
    rest_ = {};
  }

  std::string_view rest_;
  std::string_view text_ = rest_;
  std::string_view date_codes_;
  std::string_view clock_codes_ = "HMSf";
  std::string pattern_;
  bool is_possible_ = true;
};

/// Whether it gives a date that a logger may have written.
bool fits(const TimeFormat& format, const std::string& text) {
  const auto iso = format.to_iso(text);
  return iso && *iso >= "1970" && *iso < "2107";
}

std::vector<TimeFormat> formats_that_fit(const std::string& text) {
  if (const auto packed = packed_date_format(text)) return {TimeFormat{std::string{*packed}}};
  std::vector<TimeFormat> formats;
  for (const auto* order : {"dmy", "mdy", "ymd"}) {
    const auto pattern = PatternWriter{text, order}.write();
    if (pattern && fits(TimeFormat{*pattern}, text)) formats.emplace_back(*pattern);
  }
  return formats;
}

}  // namespace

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
                     zone_name_at_end(text).empty() ? "" : ", and give its zone with --tz");
}

}  // namespace riffle::cli
