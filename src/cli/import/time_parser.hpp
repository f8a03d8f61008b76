#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "cli/import/date_text.hpp"
#include "cli/import/time_format.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle::cli {

struct ParsedTime {
  Instant instant;
  /// Whether it was written more finely than to a millisecond.
  bool was_finer = false;
  /// For a local time that occurs twice as the clocks go back: how much later the second time is.
  Duration repeats_after{0};
};

/// Ends an import, where any other Error about a time fails one row.
class AmbiguousTime : public Error {
public:
  explicit AmbiguousTime(const std::string& message)
      : Error(Code::bad_request, "the time " + message) {}
};

/// Reads the times of one column. Throws an Error that says what would help.
class TimeParser {
public:
  /// `format` is a strftime pattern.
  TimeParser(Zone zone, const std::optional<std::string>& format);

  /// Learns how the column is to be read, before any of it is.
  void observe(std::string_view text);
  /// Throws if what was observed can be read in two ways.
  void conclude() const;
  /// Whether the dates so far leave the order of their parts open.
  bool is_undecided() const;

  ParsedTime from_text(std::string_view text);
  /// From the digits of a JSON number, which are epoch seconds however few they are.
  ParsedTime from_number(std::string_view digits);

  const Zone& zone() const { return reader_.zone; }
  /// Whether it has read a time that names no zone of its own.
  bool has_used_zone() const { return has_used_zone_; }

private:
  /// Counts the times that are of some kind against those that are not.
  struct Vote {
    void add(std::string_view text, bool is_of_kind) {
      if (is_of_kind && example.empty()) example = text;
      lead += is_of_kind ? 1 : -1;
    }

    std::ptrdiff_t lead = 0;
    std::string example;
  };

  std::optional<std::string> respelled(std::string_view text) const;
  ParsedTime read(std::string_view text);
  /// For the hour 24.
  std::optional<ParsedTime> read_end_of_day(std::string_view text);
  void observe_by_format(std::string_view text);
  void learn(const WrittenTime& time, std::string_view text);
  void check_order() const;
  std::string iso_by_format(std::string_view text) const;
  std::string iso_as_written(std::string_view text);
  ParsedTime from_iso(std::string_view iso, bool was_finer);

  TimeReader reader_;
  std::optional<TimeFormat> format_;
  /// The format is `%s`.
  bool is_epoch_;
  bool has_used_zone_ = false;

  // A time of each kind, as evidence.
  std::string day_first_;
  std::string month_first_;
  std::string either_way_;
  std::string short_year_;
  /// Among the runs of digits.
  Vote packed_dates_;
  SpanSurvey spans_;

  /// A time that fits the format only with the day and the month swapped.
  std::string only_swapped_;
  /// There was one that fits only as it is.
  bool is_format_proved_ = false;
  /// The start of the last time that was tried with the format.
  std::string last_date_;
};

}  // namespace riffle::cli
