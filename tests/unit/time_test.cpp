#include "riffle/base/time.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string read_time(std::string_view text, std::string_view zone = "UTC",
                      TimeUse use = TimeUse::report) {
  const TimeReader reader{Zone::named(zone, "tz"), Instant{std::chrono::days{1}}};
  return to_text(reader.from_text(text, use, "time"));
}

std::string read_epoch(std::string_view digits, TimeUse use = TimeUse::report) {
  return to_text(TimeReader::from_number(digits, use, "time"));
}

TEST_CASE("every form of time is read") {
  CHECK(read_time("2021-01-13T16:18:24.5+08:00") == "2021-01-13T08:18:24.500Z");
  CHECK(read_time("2021-01-13 08:18:24+0000") == "2021-01-13T08:18:24.000Z");
  CHECK(read_time("2021-01-13T08:18:24.999999999Z") == "2021-01-13T08:18:24.999Z");
  CHECK(read_time("2021-01-13 16:18:24", "Asia/Shanghai") == "2021-01-13T08:18:24.000Z");
  CHECK(read_time("2021-01-13T16:18", "-03:30") == "2021-01-13T19:48:00.000Z");
  CHECK(read_time("2021-01-13", "+08:00") == "2021-01-12T16:00:00.000Z");
  CHECK(read_time("1610525904250") == "2021-01-13T08:18:24.250Z");
  CHECK(read_time("now") == "1970-01-02T00:00:00.000Z");
  CHECK(read_time("now-15m") == "1970-01-01T23:45:00.000Z");
  CHECK(read_time("now+1w") == "1970-01-09T00:00:00.000Z");
}

TEST_CASE("an epoch number is read digit for digit") {
  CHECK(read_epoch("0") == "1970-01-01T00:00:00.000Z");
  CHECK(read_epoch("1610525904.123") == "2021-01-13T08:18:24.123Z");
  CHECK(read_epoch("1.610525904E9") == "2021-01-13T08:18:24.000Z");
  CHECK(read_epoch("1610525904250.9") == "2021-01-13T08:18:24.250Z");
  CHECK(read_epoch("-0.0001", TimeUse::bound) == "1969-12-31T23:59:59.999Z");
  CHECK(read_epoch("4294967295") == "2106-02-07T06:28:15.000Z");
  const auto* refused = GENERATE("4294967296", "-1", "10000000000", "99999999999", "1e13",
                                 "99999999999999", "1e16", "99999999999999999", "1e19", "1e999");
  CHECK_THROWS_AS(read_epoch(refused), Error);
}

TEST_CASE("text that is no time is refused") {
  const auto* text = GENERATE("", "20210113", "2021-02-30", "2021-1-13", "2021-01-13T24:00",
                              "2021-01-13T08", "2021-01-13T08:18+25:00", "now-", "now-1mo", "now1");
  CHECK_THROWS_WITH(read_time(text), ContainsSubstring("time must be a time"));
}

TEST_CASE("a local time that occurs twice or never is only a bound") {
  const auto* zone = "America/New_York";
  CHECK_THROWS_WITH(read_time("2013-11-03 01:30", zone), ContainsSubstring("twice"));
  CHECK_THROWS_WITH(read_time("2013-03-10 02:30", zone), ContainsSubstring("not at all"));
  CHECK(read_time("2013-11-03 01:30", zone, TimeUse::bound) == "2013-11-03T05:30:00.000Z");
  CHECK(read_time("2013-03-10 02:30", zone, TimeUse::bound) == "2013-03-10T07:00:00.000Z");
  CHECK(read_time("2018-11-04", "America/Sao_Paulo") == "2018-11-04T03:00:00.000Z");
}

TEST_CASE("a zone's name is never taken for a path") {
  const auto* name = GENERATE("/etc/localtime", "../zoneinfo/UTC", "Europe", "Mars/Olympus", "");
  CHECK_THROWS_WITH(Zone::named(name, "tz"), ContainsSubstring("tz must be a zone"));
}

TEST_CASE("a duration is a whole number and a unit") {
  CHECK(parse_duration("250ms", "timeout") == Duration{250});
  CHECK(to_text(parse_duration("2w", "timeout")) == "14d");
  CHECK(to_text(parse_duration("90m", "timeout")) == "90m");
  const auto* text = GENERATE("", "5", "s", "1.5s", "-1s", "1M", "1mo", "99999999999999999w");
  CHECK_THROWS_AS(parse_duration(text, "timeout"), Error);
}

}  // namespace
}  // namespace riffle
