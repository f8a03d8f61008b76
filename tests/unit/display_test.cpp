#include <algorithm>
#include <span>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "cli/chart.hpp"
#include "cli/drawing.hpp"
#include "cli/printer.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;
using Drawn = std::vector<std::string>;

/// A day of hourly buckets at 10, silent from 12:00 to 18:00, with one value of `spike` at 06:00.
Chart day_chart(double spike, std::string node = "a") {
  std::vector<Point> points;
  for (auto hour = 0h; hour < 24h; ++hour) {
    if (hour < 12h || hour >= 18h) points.push_back({Instant{hour + 30min}, 60, 10, 10, 10});
  }
  points[6].max = spike;
  return {"temp", Instant{0h}, Instant{24h},
          1h,     {},          {{std::move(node), split_at_gaps(points, 1h)}}};
}

Drawn labels_of(const std::vector<Tick>& ticks) {
  Drawn labels;
  for (const auto& tick : ticks) labels.push_back(tick.label);
  return labels;
}

TEST_CASE("a table measures wide characters and escapes controls") {
  Table table;
  table.add_row();
  table.set_text("node", "温度計");
  table.set_number("v", "7");
  table.add_row();
  table.set_text("node", "e\u0301");
  table.set_number("v", "-12.5");
  table.set_text("note", "\033[2J");
  CHECK(table.lines(80) ==
        Drawn{"node        v  note", "温度計      7", "e\u0301       -12.5  \\u001b[2J"});
  CHECK(table.lines(16).back() == "(2 of 3 columns fit; see --field and --json)");
}

TEST_CASE("text is cut at a whole character") {
  CHECK(shortened("温度計", 6) == "温度計");
  CHECK(shortened("温度計", 4) == "温…");
  CHECK(printable("a\u2028b\xFF") == "a\\u2028b\\xff");
}

TEST_CASE("progress shows the rate and the time left") {
  CHECK(progress_text(1'500'000, 0.25, 30s) ==
        "[####............]  25% 1,500,000 rows, 50,000/s, 1:30 left");
  CHECK(progress_text(10, {}, 2s) == "10 rows, 5/s");
}

TEST_CASE("a plot breaks at a silence, and not between sparse reports") {
  CHECK(day_chart(10).series[0].segments.size() == 2);
  const std::vector<Point> hourly{{Instant{0h}}, {Instant{1h}}, {Instant{2h}}, {Instant{4h}}};
  const auto segments = split_at_gaps(hourly, 1min);
  REQUIRE(segments.size() == 2);
  CHECK(segments[0].size() == 3);
}

TEST_CASE("a month that is longer than most is no gap") {
  std::vector<Point> monthly;
  for (const int day : {0, 31, 59, 90, 151}) monthly.push_back({Instant{day * 24h}, 700});
  const auto segments = split_at_gaps(monthly, std::chrono::months{1});
  REQUIRE(segments.size() == 2);
  CHECK(segments[0].size() == 4);
}

TEST_CASE("axes are labelled at round places") {
  auto chart = day_chart(97);
  CHECK(labels_of(ValueAxis{chart, 5}.ticks()) == Drawn{"0", "20", "40", "60", "80", "100"});
  CHECK(labels_of(time_ticks(chart, 4)) ==
        Drawn{"1970-01-01 00:00", "06:00", "12:00", "18:00", "1970-01-02 00:00"});
  chart.to = Instant{24h * 300};
  CHECK(labels_of(time_ticks(chart, 4)) == Drawn{"1970-01", "1970-04", "1970-07", "1970-10"});
}

TEST_CASE("a spike reaches the top of a terminal plot") {
  const auto lines = draw_as_text(day_chart(100), {80, 24});
  CHECK_THAT(lines.at(1), ContainsSubstring("100 ┤") && ContainsSubstring("░"));
}

TEST_CASE("any finite values fit the screen") {
  auto chart = day_chart(GENERATE(10.0, 10.000000001, 1.7e308));
  chart.series[0].segments[0][0].min = GENERATE(10.0, 0.0, -1.7e308);
  const ScreenSize size{GENERATE(40U, 200U), 24};
  const auto lines = draw_as_text(chart, size);
  CHECK(lines.size() < size.lines);
  for (const auto& line : std::span{lines}.first(lines.size() - 1)) {
    CHECK(width_of(line) < size.columns);
  }
}

TEST_CASE("an SVG has a line for each run, and names stay text") {
  const auto lines = draw_as_svg(day_chart(100, "<b>&\x01"));
  CHECK(std::ranges::count_if(lines, [](auto& line) { return line.starts_with("<polyline"); }) ==
        2);
  CHECK_THAT(fmt::to_string(fmt::join(lines, "")), ContainsSubstring(">&lt;b&gt;&amp;\\u0001<"));
}

}  // namespace
}  // namespace riffle::cli
