#include "riffle/cli/import/time/pattern_writer.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "riffle/base/text.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/cli/import/time/clock_span.hpp"
#include "riffle/cli/import/time/date_text.hpp"
#include "riffle/cli/import/time/time_format.hpp"

namespace riffle::cli {
namespace {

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

}  // namespace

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

}  // namespace riffle::cli
