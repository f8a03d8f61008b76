#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "riffle/cli/import/time_parser.hpp"

namespace riffle::cli {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string imported_time(std::string_view text, const std::optional<std::string>& format = {},
                          std::string_view zone = "UTC") {
  return to_text(TimeParser{Zone::named(zone, "tz"), format}.from_text(text).instant);
}

TEST_CASE("a time that can mean only one thing needs no format") {
  const std::string_view text =
      GENERATE("2021-01-13 20:18:24", "2021/01/13 20:18:24", "2021-1-13 8:18:24 pm",
               "13/01/2021 20:18:24", "1/13/2021, 8:18:24\u202FPM", "13-Jan-2021 20:18:24",
               "January 13, 2021 20:18:24", "Wed, 13 Jan 2021 20:18:24 GMT",
               "2021-01-13 20:18:24 UTC", "2021-01-13 21:18:24 +0100", "1610569104,0");
  CAPTURE(text);
  CHECK(imported_time(text) == "2021-01-13T20:18:24.000Z");
}

TEST_CASE("a time that could mean two things, or none, names --time-format") {
  const std::string_view text = GENERATE("01/02/2024", "1.2.2024 08:00", "13/01/21", "20210113",
                                         "202101130818", "44209.34", "now", "2021-01-13 8:18 EST");
  CAPTURE(text);
  CHECK_THROWS_WITH(imported_time(text), ContainsSubstring("--time-format"));
}

TEST_CASE("one date that fits only one way settles the column") {
  TimeParser parser{Zone{}, {}};
  parser.observe("01/02/2024");
  CHECK_THROWS_AS(parser.conclude(), AmbiguousDate);
  parser.observe("01/13/2024");
  CHECK(to_text(parser.from_text("01/02/2024").instant) == "2024-01-02T00:00:00.000Z");
  parser.observe("13/01/2024");
  CHECK_THROWS_AS(parser.conclude(), AmbiguousDate);
}

TEST_CASE("a format is read in the zone, unless it has an offset") {
  CHECK(imported_time("01/07/24 12:00", "%d/%m/%y %H:%M", "Europe/London") ==
        "2024-07-01T11:00:00.000Z");
  CHECK(imported_time("202407011200+0200", "%Y%m%d%H%M%z", "Europe/London") ==
        "2024-07-01T10:00:00.000Z");
  CHECK(imported_time("2024-07-01 12.00.05.25", "%Y-%m-%d %H.%M.%S.%f") ==
        "2024-07-01T12:00:05.250Z");
  CHECK(imported_time("12", "%s", "Asia/Tokyo") == "1970-01-01T00:00:12.000Z");
  CHECK_THROWS_WITH(imported_time("27/10/24 01:30", "%d/%m/%y %H:%M", "Europe/London"),
                    ContainsSubstring("twice"));
  CHECK_THROWS_WITH(imported_time("31/02/2024", "%d/%m/%Y"), ContainsSubstring("does not fit"));
  CHECK_THROWS_WITH(imported_time("01/07", "%d/%m"), ContainsSubstring("year"));
}

TEST_CASE("digits finer than a millisecond are noticed") {
  TimeParser parser{Zone{}, {}};
  CHECK(parser.from_text("2021-01-13T08:18:24.1234Z").was_finer);
  CHECK_FALSE(parser.from_text("2021-01-13T08:18:24.123000Z").was_finer);
  CHECK_FALSE(parser.from_text("13.01.2021").was_finer);
  CHECK(parser.from_number("1610525904123.5").was_finer);
  CHECK_FALSE(parser.from_number("1610525904.5").was_finer);
}

}  // namespace
}  // namespace riffle::cli
