#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "cli/import/time_parser.hpp"
#include "riffle/base/text.hpp"
#include "unit/import_reading.hpp"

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
  CHECK_THROWS_AS(parser.conclude(), AmbiguousTime);
  parser.observe("01/13/2024");
  CHECK(to_text(parser.from_text("01/02/2024").instant) == "2024-01-02T00:00:00.000Z");
  parser.observe("13/01/2024");
  CHECK_THROWS_AS(parser.conclude(), AmbiguousTime);
}

TEST_CASE("a format is read in the zone, unless it has an offset") {
  CHECK(imported_time("01/07/24 12:00", "%d/%m/%y %H:%M", "Europe/London") ==
        "2024-07-01T11:00:00.000Z");
  CHECK(imported_time("202407011200+0200", "%Y%m%d%H%M%z", "Europe/London") ==
        "2024-07-01T10:00:00.000Z");
  CHECK(imported_time("2024-07-01 12.00.05.25", "%Y-%m-%d %H.%M.%S.%f") ==
        "2024-07-01T12:00:05.250Z");
  CHECK(imported_time("12", "%s", "Asia/Tokyo") == "1970-01-01T00:00:12.000Z");
  CHECK_THROWS_WITH(imported_time("31/03/24 01:30", "%d/%m/%y %H:%M", "Europe/London"),
                    ContainsSubstring("not at all"));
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

TEST_CASE("an offset may have a zone's name beside it, and an epoch any unit") {
  const std::string_view text =
      GENERATE("2021-01-13 21:18:24 CET+0100", "2021-01-13 21:18:24 +0100 CET",
               "Wed Jan 13 2021 21:18:24 GMT+0100 (Central European Time)",
               "2021-01-13T21:18:24+01:00[Europe/Oslo]", "2021 1 13 20 18 24", "1610569104000000",
               "1610569104000000000");
  CAPTURE(text);
  CHECK(imported_time(text) == "2021-01-13T20:18:24.000Z");
  CHECK(imported_time("1610569104000000", "%s") == "2021-01-13T20:18:24.000Z");
  CHECK(TimeParser{Zone{}, {}}.from_text("1610569104123000001").was_finer);
  CHECK_FALSE(TimeParser{Zone{}, {}}.from_text("1610569104123000").was_finer);
}

TEST_CASE("a stop over times names a format that reads the whole column") {
  const auto [first, second, format, last_time] =
      GENERATE(table<std::string, std::string, std::string, std::string>(
          {{"2019110523", "2019110600", "%Y%m%d%H", "2019-11-06T00:00:00"},
           {"20191105", "20191106", "%Y%m%d", "2019-11-06T00:00:00"},
           {"20191105235900", "20191106000100", "%Y%m%d%H%M%S", "2019-11-06T00:01:00"},
           {"2311052350", "2311060010", "%y%m%d%H%M", "2023-11-06T00:10:00"},
           {"11/12/19 11:50 PM", "11/13/19 12:10 AM", "%m/%d/%y %I:%M %p", "2019-11-13T00:10:00"},
           {"25/11/2019 23.50.00", "26/11/2019 00.10.00", "%d/%m/%Y %H.%M.%S",
            "2019-11-26T00:10:00"},
           {"20191105T235000+0100", "20191106T001000+0100", "%Y%m%dT%H%M%S%z",
            "2019-11-05T23:10:00"},
           {"2019_11_05-23_50", "2019_11_06-00_10", "%Y_%m_%d-%H_%M", "2019-11-06T00:10:00"},
           {"Tue Nov  5 23:50:00 2019", "Wed Nov  6 00:10:00 2019", "%a %b  %d %H:%M:%S %Y",
            "2019-11-06T00:10:00"},
           {"11/12/19 11:50 a", "11/13/19 1:10 p", "%m/%d/%y %I:%M %p", "2019-11-13T13:10:00"},
           {"2019-11-05 10:00-10:15", "2019-11-05 10:15-10:30", "%Y-%m-%d %H:%M%*",
            "2019-11-05T10:15:00"},
           {"25.11.2019 10:00 - 25.11.2019 11:00", "25.11.2019 11:00 - 25.11.2019 12:00",
            "%d.%m.%Y %H:%M %*", "2019-11-25T11:00:00"},
           {"2019-10-26 10:00:00 CEST", "2019-10-28 10:00:00 CET", "%Y-%m-%d %H:%M:%S %*",
            "2019-10-28T10:00:00"},
           {"05-Nov-19 23:50", "06-Nov-19 00:10", "%d-%b-%y %H:%M", "2019-11-06T00:10:00"}}));
  const auto file = fmt::format("time,v\n{},1\n{},2\n", first, second);
  CAPTURE(file);
  CHECK_THROWS_WITH(read_times(file), ContainsSubstring(fmt::format("--time-format '{}'", format)));
  CHECK(read_times(file, {.time_format = format}).at(1) == last_time);
}

TEST_CASE("digits are epoch numbers unless most of them can be dates") {
  CHECK(read_times("time\n1709287200\n") == Lines{"2024-03-01T10:00:00"});
  CHECK(read_times("time\n2021030100\n2021030160\n2021030190\n").at(0) == "2034-01-16T13:15:00");
  CHECK(read_times("time\n2021030100\n", {.time_format = "%s"}).at(0) == "2034-01-16T13:15:00");
  CHECK_THROWS_WITH(read_times("time\n2021030123\n2021030124\n2021039999\n"),
                    ContainsSubstring("%Y%m%d%H"));
  CHECK_THROWS_WITH(read_times(R"({"time":2021030100})"), ContainsSubstring("%Y%m%d%H"));
}

TEST_CASE("PM counts in a format that has %H") {
  CHECK(read_times("time\n5.1.21 2:30 PM\n5.1.21 12:10 AM\n5.1.21 15:00 PM\n",
                   {.time_format = "%d.%m.%y %H:%M %p"}) ==
        Lines{"2021-01-05T14:30:00", "2021-01-05T00:10:00", "2021-01-05T15:00:00"});
}

TEST_CASE("a format with the day and the month the wrong way round stores nothing") {
  CHECK_THROWS_WITH(read_times("time\n01/12/21\n01/13/21\n", {.time_format = "%d/%m/%y"}),
                    ContainsSubstring("--time-format '%m/%d/%y'"));
  CHECK(read_times("time\n13/01/21\n01/13/21\n", {.time_format = "%d/%m/%y"}).at(0) ==
        "2021-01-13T00:00:00");
}

TEST_CASE("where no time fits, there is one message") {
  CHECK_THROWS_WITH(
      read_times("Date;Time;v\n25/11/2019;23.50.00;1\n25/11/2019;23.55.00;2\n"),
      ContainsSubstring("no row's time can be read; line 2") && ContainsSubstring("%H.%M.%S"));
  CHECK_THROWS_WITH(read_times("time,v\n45001.25,1\n"), ContainsSubstring("yyyy-mm-dd hh:mm:ss"));
  CHECK_THROWS_WITH(read_times("time,v\n2021-01-13 08:00 EST,1\n"), ContainsSubstring("--tz"));
}

TEST_CASE("a zone in the time column's name counts, unless --tz is given") {
  const auto read = [](std::string_view name, const ReadSettings& settings) {
    return read_times(fmt::format("\"{}\",v\n2021-01-13 12:00,1\n", name), settings)
        .at(0)
        .substr(11, 5);
  };
  const auto tokyo = Zone::named("Asia/Tokyo", "tz");
  CHECK(read("Date Time, GMT+05:30", {}) == "06:30");
  CHECK(read("Zeit (UTC-3)", {}) == "15:00");
  CHECK(read("stamp [Europe/Oslo]", {}) == "11:00");
  CHECK(read("Time (+01:00)", {}) == "11:00");
  CHECK(read("Time (UTC\u221205:00)", {}) == "17:00");
  CHECK_THROWS_WITH(read("Time (GMT/BST)", {}), ContainsSubstring("--tz"));
  CHECK(read("time_utc", {.usual_zone = tokyo}) == "12:00");
  CHECK(read("Date/Time", {.usual_zone = tokyo}) == "03:00");
  CHECK(read("Time (UTC)", {.zone = tokyo}) == "03:00");
  CHECK_THROWS_WITH(read("Time (PST)", {}), ContainsSubstring("--tz=-08:00"));
  CHECK(read("Time (PST)", {.zone = Zone::named("-08:00", "tz")}) == "20:00");
  CHECK(read_times("Time (PST),v\n2021-01-13T12:00-08:00,1\n").at(0) == "2021-01-13T20:00:00");
}

TEST_CASE("loggers' days of the year, bare clocks and ends of the day are read") {
  CHECK(imported_time("2024 61 130", "%Y %j %H%M") == "2024-03-01T01:30:00.000Z");
  CHECK(imported_time("20240224 5", "%Y%m%d %H%M") == "2024-02-24T00:05:00.000Z");
  CHECK(imported_time("2024 366 2400", "%Y %j %H%M") == "2025-01-01T00:00:00.000Z");
  CHECK(imported_time("20240229 24", "%Y%m%d %H") == "2024-03-01T00:00:00.000Z");
  CHECK(imported_time("2024-02-24 24:00:00", {}, "Europe/Oslo") == "2024-02-24T23:00:00.000Z");
  CHECK(imported_time("13/03/2024 2:30 p. m.") == "2024-03-13T14:30:00.000Z");
  CHECK_THROWS(imported_time("2024-02-24 24:30"));
  CHECK_THROWS(imported_time("2024-02-24 25:24"));
  CHECK_THROWS_WITH(imported_time("2024 9 5", "%Y %U %w"), ContainsSubstring("weeks"));
}

TEST_CASE("a time of day in a column of any name is not passed over in silence") {
  CHECK_THROWS_WITH(read_times("Dag;Tid;v\n2021-01-13;08:00;1\n2021-01-13;09:00;2\n"),
                    ContainsSubstring("--time-column Dag --time-column Tid"));
  const std::string daily = "date,sunrise\n2021-01-13,08:01\n2021-01-14,08:00\n";
  CHECK(read_times(daily) == Lines{"2021-01-13T00:00:00", "2021-01-14T00:00:00"});
  CHECK_THAT(notes_on(daily, {.node = "a"}), ContainsSubstring("--time-column sunrise"));
}

/// The first format that is advised for a file, or nothing.
std::string advised_format(const std::string& file) {
  try {
    read_times(file);
  } catch (const Error& error) {
    std::string_view advice = error.what();
    const auto start = advice.find("--time-format '");
    if (start == std::string_view::npos) return "";
    advice.remove_prefix(advice.find('\'', start) + 1);
    return std::string{take_until(advice, '\'')};
  }
  FAIL("the file was read without a format");
  return "";
}

TEST_CASE("the format that is advised for spans reads their starts") {
  const auto [span, start] = GENERATE(table<std::string, std::string>(
      {{"2023-09-14 06:30 to 2023-09-14 07:30", "06:30:00"},
       {"2023-09-14 06:30 to 07:30", "06:30:00"},
       {"2023-09-14 06:30 07:30", "06:30:00"},
       {"2023-09-14 06:30–07:30", "06:30:00"},
       {"2023-09-14 06:30 (15 min)", "06:30:00"},
       {"2023-09-14 06:30:10 until 2023-09-14 07:30:10", "06:30:10"},
       {"2023-09-14 06:30:10-07:30:10", "06:30:10"},
       {"2023-09-14 06:30-18:30", "06:30:00"},
       {"2023-09-14 23:45-24:00", "23:45:00"},
       {"2023-09-14T06:30/2023-09-14T07:30", "06:30:00"},
       {"2023-09-14T06:30:00Z/PT15M", "06:30:00"},
       {"2023-09-14T06:30+02:00/2023-09-14T07:30+02:00", "04:30:00"},
       {"2023-09-14 06:30 -0400 - 2023-09-14 07:30 -0400", "10:30:00"},
       {"14.09.2023 06.30 bis 06.45", "06:30:00"},
       {"14.09.2023 06.30-06.45", "06:30:00"},
       {"14.09.2023 06h30-06h45", "06:30:00"},
       {"14.09.2023 06 - 07", "06:00:00"},
       {"14.09.2023 06-07", "06:00:00"},
       {"20230914 0630-0645", "06:30:00"},
       {"202309140630-202309140730", "06:30:00"},
       {"9/14/2023 6:30 PM to 7:30 PM", "18:30:00"},
       {"Thu 14 Sep 2023 06:30 to Thu 14 Sep 2023 07:30", "06:30:00"},
       {"2023-09-14 to 2023-09-15", "00:00:00"},
       {"2023-09-14/15", "00:00:00"},
       {"14.09.2023 - 15.09.2023", "00:00:00"},
       {"14.09.23 - 15.09.23", "00:00:00"}}));
  const auto file = fmt::format("time,kwh\n{},1\n", span);
  const auto format = advised_format(file);
  CAPTURE(span, format);
  REQUIRE_FALSE(format.empty());
  CHECK(read_times(file, {.time_format = format}) == Lines{"2023-09-14T" + start});
}

TEST_CASE("no format is advised for a span whose start is not a whole time") {
  for (const auto* span : {"9/14/2023 6:30 to 7:30 PM", "06:30 to 07:30 14/09/2023",
                           "06:30-07:30 14/09/2023", "14.09.-15.09.2023"}) {
    CAPTURE(span);
    CHECK(advised_format(fmt::format("time,kwh\n{},1\n", span)).empty());
  }
}

TEST_CASE("no format is advised for a time that has digits to spare") {
  CHECK(advised_format("time,kwh\n6:30 PM 202309141234,1\n").empty());
}

TEST_CASE("the format that is advised for one time reads all of it, and its offset") {
  const auto [text, time] =
      GENERATE(table<std::string, std::string>({{"14.09.2023 06h30m10s", "06:30:10.000"},
                                                {"2023年9月14日 6時30分10秒", "06:30:10.000"},
                                                {"14.09.2023 - 06.30.10", "06:30:10.000"},
                                                {"14.09.2023 kl. 06.30", "06:30:00.000"},
                                                {"2023-09-14-06-30-10-250", "06:30:10.250"},
                                                {"20230914T063010-0400", "10:30:10.000"},
                                                {"20230914T063010Z", "06:30:10.000"}}));
  const auto format = advised_format(fmt::format("time,kwh\n{},1\n", text));
  CAPTURE(text, format);
  const auto* zone = text.ends_with('Z') ? "Asia/Tokyo" : "UTC";
  CHECK(imported_time(text, format, zone) == "2023-09-14T" + time + 'Z');
}

TEST_CASE("spans that adjoin are not read as offsets, and a zone's offsets are not spans") {
  const std::string shifts =
      "time\n2023-09-14T02:00-04:00\n2023-09-14T04:00-06:00\n2023-09-14T06:00-08:00\n";
  CHECK(read_times(shifts, {.time_format = advised_format(shifts)}) ==
        Lines{"2023-09-14T02:00:00", "2023-09-14T04:00:00", "2023-09-14T06:00:00"});
  CHECK(read_times("time\n2023-09-14 03:00-04:00\n2023-09-14 04:00-04:00\n"
                   "2023-09-14 05:00-04:00\n") ==
        Lines{"2023-09-14T07:00:00", "2023-09-14T08:00:00", "2023-09-14T09:00:00"});
}

}  // namespace
}  // namespace riffle::cli
