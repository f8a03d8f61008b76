#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "unit/import_reading.hpp"

namespace riffle::cli {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a table without a header loses no row") {
  for (const std::string file : {"20210113,5\n20210114,6\n", "20210113;5;on\n20210114;;off\n",
                                 "20210113,NaN\n20210114,6\n"}) {
    CAPTURE(file);
    CHECK_THROWS_WITH(read_times(file), ContainsSubstring("--columns time,column_2"));
  }
  CHECK_THROWS_WITH(read_times("2021-01-13,5\nnever,x\n2021-01-15,7\n2021-01-16,8\n"),
                    ContainsSubstring("--columns"));
  CHECK(read_rows("20210113;5,5\n20210114;6\n",
                  {.node = "a", .time_format = "%Y%m%d", .columns = {"time", "v"}}) ==
        Lines{R"(a 2021-01-13T00:00:00.000Z {"v":5.5})", R"(a 2021-01-14T00:00:00.000Z {"v":6})"});
}

TEST_CASE("a header may have numbers for names") {
  for (const auto* name : {"Zeit", ""}) {
    CHECK(read_rows(fmt::format("{},1,2020\n2021-01-13,5,6\n", name), {.node = "a"}) ==
          Lines{R"(a 2021-01-13T00:00:00.000Z {"1":5,"2020":6})"});
  }
}

TEST_CASE("rows of units are left out, with a note, but a bad first row fails") {
  const std::string file = "logger,7\nnode,time,t\n,ISO 8601,W/m2\n,,Avg\na,2021-01-13,5\n";
  CHECK(read_rows(file + file) == Lines(2, R"(a 2021-01-13T00:00:00.000Z {"t":5})"));
  CHECK_THAT(notes_on(file),
             ContainsSubstring("lines 3 to 4") && ContainsSubstring("--data-line 3"));
  CHECK(read_rows(file, {.data_line = 3}).size() == 3);
  for (const auto* row : {"a,soon,4", "a,,ERR", "a,2021-01-32,high"}) {
    CHECK_THAT(
        read_rows(fmt::format("node,time,t\n{}\na,2021-01-13,5\na,2021-01-14,6\n", row)).at(0),
        ContainsSubstring("line 2: "));
  }
}

TEST_CASE("repeated names are numbered, and another line can be the header") {
  const std::string file = "Tool 2|comma\n,P,P,P_2\n,in,out,all\n2021-01-13,1,2,3\n";
  CHECK(read_rows(file, {.node = "a"}) ==
        Lines{R"(a 2021-01-13T00:00:00.000Z {"P":1,"P_3":2,"P_2":3})"});
  CHECK_THAT(notes_on(file, {.node = "a"}), ContainsSubstring("'P_3'; --header-line"));
  CHECK(read_rows(file, {.node = "a", .header_line = 3}) ==
        Lines{R"(a 2021-01-13T00:00:00.000Z {"in":1,"out":2,"all":3})"});
  CHECK_THROWS_WITH(read_rows(file, {.header_line = 9}),
                    ContainsSubstring("line 9: --header-line"));
}

TEST_CASE("blanks divide cells only when asked to") {
  const std::string file = GENERATE(" Y   M D h  t    note\n2021 1 13 8\t-5.5 \"a  b\"\n",
                                    "Y M D h t note\r\n2021 01 13 08 -5,5 \"a  b\" \r\n");
  CHECK_THROWS_WITH(read_rows(file), ContainsSubstring("--delimiter space"));
  CHECK(read_rows(file, {.node = "a", .time_columns = {"Y", "M", "D", "h"}, .delimiter = ' '}) ==
        Lines{R"(a 2021-01-13T08:00:00.000Z {"t":-5.5,"note":"a  b"})"});
  CHECK(read_rows("node^time\na^2021-01-13\n", {.delimiter = '^'}).size() == 1);
}

TEST_CASE("a header past the limit, or one that no row fits, is refused in one message") {
  std::string header = "node,time";
  while (header.size() < 2 * mebibyte) header += fmt::format(",a long name {}", header.size());
  CHECK_THROWS_WITH(read_rows(header + "\na,2021-01-13\n"),
                    ContainsSubstring("within the first 1 MiB"));
  CHECK_THROWS_WITH(read_rows("node,time,v\na,2021-01-13\na,2021-01-14\n"),
                    ContainsSubstring("no row fits the header; line 2"));
}

TEST_CASE("rejected rows are read again by the same options") {
  const auto [file, settings] = GENERATE(table<std::string, ReadSettings>(
      {{"x\ny\nnode time v\nz\nz\na 2021-01-13 1\n",
        {.texts = {"v"}, .delimiter = ' ', .header_line = 3, .data_line = 6}},
       {"x\na,2021-01-13,1\n", {.data_line = 2, .columns = {"node", "time", "v"}}},
       {"x\nnode,time\nz\na,2021-01-13\n", {.data_line = 4}},
       {R"({"in":{"all":[{"node":"a","time":1}]}})", {.rows = "in.all"}}}));
  CAPTURE(file);
  TextStream text{file_holding(file), {}};
  const auto source = open_source(text, settings);
  REQUIRE(source->advance());
  CHECK(read_rows(file, settings).at(0).starts_with("a "));
  CHECK(read_rows(source->findings().heading + std::string{source->text()}, settings) ==
        read_rows(file, settings));
}

TEST_CASE("rows are never taken for a title, nor stored under another header's names") {
  const std::string first = "time,t\n2021-01-13,1\n2021-01-14,2\n";
  const std::string grown =
      "time,t,rh\n2021-01-15,1,5\n2021-01-16,2,5\n2021-01-17,3,5\n2021-01-18,3,5\n2021-01-19,3,"
      "5\n2021-01-20,3,5\n";
  CHECK_THROWS_WITH(read_times(first + grown),
                    ContainsSubstring("--header-line 1 for those, or --header-line 4"));
  CHECK(read_times(first + grown, {.header_line = 4}).size() == 6);
  CHECK_THROWS_WITH(read_times(grown + "time,rh,t\n2021-01-21,5,1\n"),
                    ContainsSubstring("line 8: this is another header"));
  CHECK(read_times("Highest,9,2021-01-13\nLowest,1,2021-01-14\n" + grown).size() == 6);
  CHECK(read_rows("#A1,today\nnode,time\n#A1,2021-01-13\n").size() == 1);
}

TEST_CASE("rows may end before the columns that are dropped") {
  const std::string file = "time,t,Serial No\n2021-01-13,1,77\n2021-01-14,2\n2021-01-15,3\n";
  CHECK_THAT(notes_on(file, {.node = "a"}), ContainsSubstring("--drop 'Serial No'"));
  CHECK(read_times(file, {.drops = {"Serial No"}}).at(2) == "2021-01-15T00:00:00");
}

TEST_CASE("decimal commas are not taken for the delimiter of a table without a header") {
  const auto [delimiter, option] =
      GENERATE(table<char, std::string>({{';', "';'"}, {'\t', "tab"}, {'|', "'|'"}}));
  const auto file = fmt::format(
      "7{0}14.09.2023 06:00{0}3,25{0}980,5{0}12{0}\n7{0}14.09.2023 06:10{0}3,5{0}981,25{0}11{0}\n",
      delimiter);
  CHECK_THROWS_WITH(read_rows(file),
                    ContainsSubstring("--delimiter " + option +
                                      " --columns column_1,time,column_3,column_4,column_5,"));
  CHECK(read_rows(file, {.columns = {"node", "time", "t", "p", "n"}}) ==
        Lines{R"(7 2023-09-14T06:00:00.000Z {"t":3.25,"p":980.5,"n":12})",
              R"(7 2023-09-14T06:10:00.000Z {"t":3.5,"p":981.25,"n":11})"});
}

TEST_CASE("where two delimiters give as many columns as were named, values are left whole") {
  CHECK(read_rows("1694671200;3,25\n", {.node = "a", .columns = {"time", "t"}}) ==
        Lines{R"(a 2023-09-14T06:00:00.000Z {"t":3.25})"});
  CHECK(read_rows("1694671200,a;5\n", {.node = "a", .columns = {"time", "t"}}) ==
        Lines{R"(a 2023-09-14T06:00:00.000Z {"t":"a;5"})"});
}

TEST_CASE("decimal commas are no delimiter below a title, below a name's comma, or among blanks") {
  CHECK_THROWS_WITH(read_rows("Hall 3, east\n14.09.2023;3,5;4,5\n15.09.2023;3,5;4,5\n"),
                    ContainsSubstring("--delimiter ';' --columns time,column_2,column_3,"));
  CHECK(read_rows("Zeit;t, out\n14.09.2023;3,5\n", {.node = "a"}) ==
        Lines{R"(a 2023-09-14T00:00:00.000Z {"t, out":3.5})"});
  CHECK_THROWS_WITH(read_rows("1694671200 3,5 4,5\n1694671260 3,5 4,5\n"),
                    ContainsSubstring("--delimiter space"));
  CHECK_THROWS_WITH(read_rows("14/09/23 06h00,3\n14/09/23 06h10,4\n"),
                    ContainsSubstring("as in --columns"));
}

TEST_CASE("a header keeps its delimiter, whatever commas its names and its cells have") {
  CHECK(read_rows("Zeit;PM2,5;codes\n2023-09-14;7;x,11,22,33,44,55,66\n", {.node = "a"}) ==
        Lines{R"(a 2023-09-14T00:00:00.000Z {"PM2,5":7,"codes":"x,11,22,33,44,55,66"})"});
}

}  // namespace
}  // namespace riffle::cli
