// A time or a duration that is read can be written and read again, and cctz agrees.

#include <array>

#include <fmt/core.h>

#include "fuzz/target.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle::fuzz {
namespace {

using namespace std::chrono_literals;

/// Among them a change of half an hour, a gap at midnight, and a day that was skipped.
constexpr std::array zone_names{
    "UTC",         "-03:30", "America/New_York", "America/Sao_Paulo", "Australia/Lord_Howe",
    "Pacific/Apia"};
constexpr Instant fixed_now{1'610'525'904'250ms};

void check_spellings(const TimeReader& reader, Instant time) {
  const auto read = [&](const std::string& text) {
    return reader.from_text(text, TimeUse::report, "time");
  };
  require(to_text(time) == Zone{}.format("%Y-%m-%dT%H:%M:%E3SZ", time), "cctz writes the same");
  require(read(to_text(time)) == time, "a time reads back");

  const auto count = epoch_milliseconds(time);
  require(read(fmt::format("{:09}.{:03}9", count / 1000, count % 1000)) == time,
          "epoch seconds are rounded down to the millisecond");

  const auto local = reader.zone.format("%Y-%m-%d %H:%M:%E3S", time);
  const auto earliest = reader.from_text(local, TimeUse::bound, "time");
  require(earliest <= time && reader.zone.to_local(earliest) == reader.zone.to_local(time),
          "as a bound, a local time is the first instant that shows it");
  require(unless_refused([&] { return read(local); }).value_or(time) == time,
          "as a report's, a local time is its one instant or is refused");
}

void check_time(std::string_view input) {
  const TimeReader reader{Zone::named(zone_names.at(Choices{input}.below(zone_names.size())), "tz"),
                          fixed_now};
  const auto read_as = [&](TimeUse use) {
    return unless_refused([&] { return reader.from_text(input, use, "time"); });
  };
  const auto bound = read_as(TimeUse::bound);
  if (const auto exact = to_exact_instant(input)) require(exact == bound, "both readers agree");
  if (const auto time = read_as(TimeUse::report)) {
    require(is_report_time(*time) && time == bound, "a report's time is in range, and a bound too");
    check_spellings(reader, *time);
  }
  const auto number =
      unless_refused([&] { return TimeReader::from_number(input, TimeUse::report, "time"); });
  if (number) check_spellings(reader, *number);
}

void check_times(std::string_view input) {
  check_time(input);
  if (const auto duration = unless_refused([&] { return parse_duration(input, "every"); })) {
    require(parse_duration(to_text(*duration), "every") == duration, "a duration reads back");
  }
}

Texts time_seeds() {
  return {"2021-01-13T16:18:24.5+08:00",
          "2021-01-13 08:18:24,123456 +0000",
          "2021-11-07T01:30",
          "2018-11-04",
          "2011-12-30 12:00",
          "2106-02-07T06:28:15.999Z",
          "0000-02-29t00:00z",
          "1610525904.25",
          "1610525904250",
          "1.6e9",
          "-1e-400",
          "now",
          "now-15m",
          "NOW+52w",
          "86400000ms",
          "3mo"};
}

}  // namespace

const Target times{"times", time_seeds, check_times};

}  // namespace riffle::fuzz
