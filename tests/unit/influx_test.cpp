#include "api/http/influx.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "api/http/influx_point.hpp"
#include "riffle/api/http_settings.hpp"
#include "riffle/codec/to_json.hpp"

namespace riffle::api::http {
namespace {

using namespace std::chrono_literals;

/// As `MEASUREMENT|NODE|FIELDS`.
std::string read_point(std::string_view text) {
  const auto point = Point::parse(text);
  std::string fields;
  json::Writer out{fields};
  codec::write_object(out, point.fields);
  return fmt::format("{}|{}|{}", point.measurement, point.node(ApiSettings{}.influx_node_tags),
                     fields);
}

std::string split_points(std::string_view body) {
  std::string points;
  PointSplitter splitter{body};
  while (const auto point = splitter.next())
    points += fmt::format("[{}:{}]", point->line, point->text);
  return points;
}

TEST_CASE("a field of a point has the type that its spelling gives") {
  CHECK(
      read_point("m a=1,b=-1.5e+3,c=9223372036854775807i,d=7u,e=T,f=FALSE,g=\"true\",h=\"\"") ==
      R"(m|m|{"a":1.0,"b":-1500.0,"c":9223372036854775807,"d":7,"e":true,"f":false,"g":"true","h":""})");
}

TEST_CASE("a backslash escapes only what is special where it stands") {
  CHECK(read_point(R"(a\ b\,c=\=,host=x\ \,\=y\d,k\ 1="q" f\=\ "'=" \"\\,=\n")") ==
        R"(a b,c=\=|x ,=y\d,k 1="q"|{"f= \"'":" \"\\,=\\n"})");
}

TEST_CASE("a point that is not well formed is refused, with the cause") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"m", "no field"},
           {"m,a=1", "no field"},
           {",a=1 v=1", "no measurement"},
           {"m 12", "no = and value"},
           {"m,a= v=1", "no value"},
           {"m,a=1=2 v=1", "backslash"},
           {"m,a=1,a=2 v=1", "twice"},
           {"m v=1,v=2", "twice"},
           {"m v=1,", "no name"},
           {"m v=", "must be"},
           {"m v=NaN", "finite"},
           {"m v=inf", "finite"},
           {"m v=1e999", "finite"},
           {"m v=1.5i", "must be"},
           {"m v=-1u", "must be"},
           {"m v=9223372036854775808u", "64 signed bits"},
           {"m v=yes", "must be"},
           {"m v='a'", "double quotes"},
           {"m v=\"a\"b", "followed by"},
           {"m v=1 1.5", "timestamp"},
           {"m v=1 1 2", "timestamp"},
           {"m v=\"\xFF\"", "UTF-8"},
           {"m,a=" + std::string(200, 'x') + " v=1", "200 bytes"}}) {
    CAPTURE(text);
    CHECK_THROWS_WITH(read_point(text), Catch::Matchers::ContainsSubstring(cause));
  }
}

TEST_CASE("a timestamp counts the unit of the precision") {
  CHECK(Point::parse("m v=1  1999999").time(1ns) == PointTime{1999999ns});
  CHECK(Point::parse("m v=1 2").time(1h) == Instant{2h});
  CHECK(Point::parse("m v=1 4294967295").time(1s) == end_of_time - 1s);
  CHECK_FALSE(Point::parse("m v=1").time(1s));
  for (const auto* text : {"m v=1 -1", "m v=1 4294967296", "m v=1 1714564800000000000"}) {
    CHECK_THROWS_WITH(Point::parse(text).time(1s), Catch::Matchers::ContainsSubstring("precision"));
  }
}

TEST_CASE("a string may span lines, and one that is not closed spoils only its own") {
  CHECK(split_points("# a=\"\r\n\r\n  m v=1 \r\nm s=\"a\nm v=2\n\" 5\nm v=3") ==
        "[3:m v=1][4:m s=\"a\nm v=2\n\" 5][7:m v=3]");
  CHECK(split_points("m s=\"open\nm v=1\nm s=\"b\"\n") == "[1:m s=\"open][2:m v=1][3:m s=\"b\"]");
  CHECK(split_points("m,t=\"a v=1\nm,t=b\" v=2") == "[1:m,t=\"a v=1][2:m,t=b\" v=2]");
}

TEST_CASE("a timestamp in January 1970 fails if a coarser unit gives a likely time") {
  const auto time_of = [](std::string_view timestamp, std::string_view precision) {
    return Point::parse(fmt::format("m v=1 {}", timestamp)).time(unit_of_precision(precision));
  };
  for (const auto& [timestamp, given, meant] :
       std::vector<std::array<std::string, 3>>{{"1694671200", "", "s"},
                                               {"1694671200", "us", "s"},
                                               {"1694671200", "ms", "s"},
                                               {"1694671200000", "ns", "ms"},
                                               {"1694671200000", "u", "ms"},
                                               {"1694671200000000", "ns", "us"},
                                               {"28244520", "ms", "m"},
                                               {"470742", "s", "h"}}) {
    CHECK_THROWS_WITH(
        time_of(timestamp, given),
        Catch::Matchers::EndsWith("2023-09-14T06:00:00.000Z, send precision=" + meant));
  }
  CHECK_THROWS(time_of("946684800", "ns"));
  CHECK_THROWS(time_of("4102444799", "ns"));
  CHECK(time_of("946684799", "ns") == PointTime{946684799ns});
  CHECK(time_of("4102444800", "ns") == PointTime{4102444800ns});
  // The first instant of February.
  CHECK(time_of("2678400000", "ms") == PointTime{31 * 24h});
}

TEST_CASE("no 5xx has a phrase at which a collector discards its batch") {
  for (const std::string phrase :
       {"partial write", "unable to parse", "points beyond retention policy", "database not found",
        "retention policy not found", "hinted handoff queue not empty", "field type conflict"}) {
    const auto message = fmt::format("in '{0}': {0}", phrase);
    for (const auto code : {Code::unavailable, Code::timeout, Code::overloaded, Code::internal}) {
      const auto reply = InfluxFormat{}.refuse({code, message}, {});
      CHECK(reply.status >= 500);
      CHECK_THAT(reply.body, !Catch::Matchers::ContainsSubstring(phrase));
    }
    CHECK_THAT(InfluxFormat{}.refuse({Code::partial, message}, {}).body,
               Catch::Matchers::ContainsSubstring(message));
  }
}

}  // namespace
}  // namespace riffle::api::http
