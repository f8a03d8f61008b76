#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "unit/import_reading.hpp"

namespace riffle::cli {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_view_literals;

/// The values that the cells of one column become, with `-` for none.
std::string typed_column(const Lines& cells, char delimiter = ',',
                         const ReadSettings& settings = {}) {
  auto table = fmt::format("node{0}time{0}v\n", delimiter);
  for (const auto& cell : cells) table += fmt::format("a{0}2021-01-13{0}{1}\n", delimiter, cell);
  std::string values;
  for (const auto& row : read_rows(table, settings)) {
    const auto data = row.substr(row.find('{'));
    values += (values.empty() ? "" : " ") + (data == "{}" ? "-" : data.substr(5, data.size() - 6));
  }
  return values;
}

TEST_CASE("a table reads the same however it was saved") {
  const auto table = GENERATE(
      "node,time,temp\na,2021-01-13T08:18:24Z,21.5\nb,2021-01-13T08:19:00Z,-3\n"sv,
      "node,time,temp\ra,2021-01-13T08:18:24Z,21.5\rb,2021-01-13T08:19:00Z,-3"sv,
      "\xEF\xBB\xBFnode,time,temp\r\na,2021-01-13 08:18:24,21.5\r\nb,2021-01-13 08:19,-3\r\n"sv,
      "sep=;\nDevice ID;Timestamp;temp\na;13.01.2021 08:18:24;21,5\nb;13.01.2021 8:19;-3\n"sv,
      "NODE\tTIME\ttemp\na\t1610525904\t21.5\nb\t1610525940000\t\u22123\n"sv,
      "Boilers, east,\nDate,2021-01-14,\n,,\nnode,time,temp\na,1610525904,21.5\n,,\n\n"
      "b,1610525940,-3\n"sv,
      " node , time , temp ,\n a , 1/13/2021 8:18:24 AM , 21.5 ,\n b , 1/13/2021 8:19 AM , -3 ,\n"sv,
      R"("node";"time";"temp")"
      "\n\"a\";\"1610525904\";\"21.5\"\n\"b\";\"1610525940\";\"-3\"\n"sv,
      "node,date,time,temp\na,2021-01-13,08:18:24,21.5\nnode,date,time,temp\nb,2021-01-13,8:19,-3"sv);
  CAPTURE(table);
  CHECK(read_rows(table) == Lines{R"(a 2021-01-13T08:18:24.000Z {"temp":21.5})",
                                  R"(b 2021-01-13T08:19:00.000Z {"temp":-3})"});
}

TEST_CASE("a column is typed as a whole") {
  CHECK(typed_column({"A7", "0042", "12e45678", "12E4"}) == R"("A7" "0042" "12e45678" "12E4")");
  CHECK(typed_column({"1234", "5678", "0042"}) == R"("1234" "5678" "0042")");
  CHECK(typed_column({"1", "ERR", "1e3", "2.50"}) == R"(1 "ERR" 1e3 2.50)");
  CHECK(typed_column({"ERR", "ERR", "7"}) == R"("ERR" "ERR" 7)");
  CHECK(typed_column({"1", "NA", "NULL", "", "NaN"}) == "1 - - - -");
  CHECK(typed_column({"on", "None", "NA"}) == R"("on" "None" -)");
  CHECK(typed_column({"TRUE", "false"}) == "true false");
  CHECK(typed_column({"07.5", "+3", ".5", "5."}) == "7.5 3 0.5 5.0");
  CHECK(typed_column({"(3.25)", "3.25-", "－２１．５", "(1)"}) == R"x(-3.25 -3.25 -21.5 "(1)")x");
  CHECK(typed_column({"9007199254740993", "0.30000000000000004"}) ==
        "9007199254740993 0.30000000000000004");
  CHECK(typed_column({"89441000301234567890", "1"}) == R"("89441000301234567890" "1")");
  CHECK(typed_column({"192.168.100.200", "192.168.100.201"}) ==
        R"("192.168.100.200" "192.168.100.201")");
  CHECK(typed_column({"=\"42\"", "7"}) == R"("42" 7)");
  CHECK(typed_column({"1.10", "1.9"}, ',', {.texts = {"V"}}) == R"("1.10" "1.9")");
}

TEST_CASE("the last row has its say in a column's type") {
  Lines cells(5000, "1234");
  cells.emplace_back("0042");
  CHECK(typed_column(cells).starts_with(R"("1234" "1234")"));
}

TEST_CASE("decimal marks are read from evidence, or asked for") {
  CHECK(typed_column({"1.234", "21,5", "1.234,5"}, ';') == "1234 21.5 1234.5");
  CHECK(typed_column({"\"1,234\"", "21.5", "1 000"}) == "1234 21.5 1000");
  CHECK(typed_column({"1.234"}) == "1.234");
  CHECK(typed_column({"0,125", "1,234"}, ';') == "0.125 1.234");
  CHECK_THROWS_WITH(typed_column({"7", "1,234"}, ';'),
                    ContainsSubstring("line 3: '1,234'") && ContainsSubstring("--decimal"));
  CHECK_THROWS_WITH(typed_column({"1.234"}, ';'), ContainsSubstring("--decimal"));
  CHECK(typed_column({"1,234"}, ';', {.decimal = DecimalMark::comma}) == "1.234");
  CHECK(typed_column({"1,234"}, ';', {.decimal = DecimalMark::point}) == "1234");
}

TEST_CASE("a bad row fails alone, with its line") {
  const auto rows = read_rows(
      "node,time,note\na,2021-01-13,\"two\nlines\"\na,2021-01-14\na,2021-01-15,x,y\n,2021-01-16,x\n"
      "a,soon,x\na,2021-01-17,\"x\"y\na,2021-01-18,5\" pipe\n");
  REQUIRE(rows.size() == 7);
  CHECK(rows[0] == R"(a 2021-01-13T00:00:00.000Z {"note":"two\nlines"})");
  CHECK(rows[1] == "line 4: 2 cells, where the header has 3");
  CHECK(rows[2] == "line 5: 4 cells, where the header has 3");
  CHECK(rows[3] == "line 6: no node in 'node'");
  CHECK_THAT(rows[4], ContainsSubstring("line 7: time 'soon'"));
  CHECK_THAT(rows[5], ContainsSubstring("line 8: a quoted cell"));
  CHECK(rows[6] == R"(a 2021-01-18T00:00:00.000Z {"note":"5\" pipe"})");
}

TEST_CASE("a table that can't be read with certainty is refused") {
  CHECK_THROWS_WITH(read_rows("node,time,v\na,2021-01-13,\"x\nb,2021-01-13,\"y\"\n"),
                    ContainsSubstring("line 2: a quote opens here"));
  CHECK_THROWS_WITH(read_rows("a,2021-01-13,1\nb,2021-01-13,2\n"), ContainsSubstring("no header"));
  CHECK_THROWS_WITH(read_rows("device,sensor,time\na,b,2021-01-13\n"),
                    ContainsSubstring("'device', 'sensor'. Choose with --node-column"));
  CHECK_THROWS_WITH(read_rows("node,made,sold\na,2021-01-13,2021-01-14\n"),
                    ContainsSubstring("'made', 'sold'. Choose with --time-column"));
  CHECK_THROWS_WITH(read_rows("node,time\n", {.drops = {"x"}}), ContainsSubstring("--drop names"));
}

TEST_CASE("columns are chosen, renamed and left out") {
  const ReadSettings settings{
      .node_column = "site", .time_columns = {"sold"}, .renames = {"t=temp"}, .drops = {"made"}};
  CHECK(read_rows("Site,made,sold,T\n0042,2021-01-13,2021-01-14,7\n", settings) ==
        Lines{R"(0042 2021-01-14T00:00:00.000Z {"temp":7})"});
  CHECK(read_rows("time,v\n2021-01-13,7\n", {.node = "one"}) ==
        Lines{R"(one 2021-01-13T00:00:00.000Z {"v":7})"});
}

TEST_CASE("text is UTF-8 unless an encoding is named") {
  constexpr auto latin =
      "node,time,\xB0"
      "C\na,2021-01-13,7\n"sv;
  CHECK_THROWS_WITH(read_rows(latin), ContainsSubstring("--encoding"));
  CHECK(read_rows(latin, {}, "windows-1252") == Lines{R"(a 2021-01-13T00:00:00.000Z {"°C":7})"});

  std::string wide = "\xFF\xFE";
  for (const char c : "node\ttime\na\t2021-01-13\n"sv) wide += {c, '\0'};
  CHECK_THROWS_WITH(read_rows(wide), ContainsSubstring("--encoding"));
  CHECK(read_rows(wide, {}, "UTF-16") == Lines{"a 2021-01-13T00:00:00.000Z {}"});
}

TEST_CASE("a rejected row keeps its types when it is imported alone") {
  TextStream text{file_holding("node;time;code\na;2021-01-13;1234\nb;2021-01-13;0042\n"), {}};
  const auto source = open_source(text, {});
  REQUIRE(source->advance());
  CHECK(read_rows(source->findings().heading + std::string{source->text()}) ==
        Lines{R"(a 2021-01-13T00:00:00.000Z {"code":"1234"})"});
}

TEST_CASE("dashes, and whatever --null names, are no value") {
  CHECK(typed_column({"---", "--.-", "---", "0,4"}, ';') == "- - - 0.4");
  CHECK(typed_column({"----", "NAN"}) == "- -");
  CHECK(typed_column({"None", "None"}) == R"("None" "None")");
  CHECK(typed_column({"-200", "-200,0", "off", "off", "3"}, ';', {.nulls = {"-200", "off"}}) ==
        "- - - - 3");
  CHECK(typed_column({"20.5", "on", "off", "0042"}, ',', {.numbers = {"v"}}) ==
        R"(20.5 "on" "off" 42)");
}

TEST_CASE("a type that was a judgement has a note, with the option that changes it") {
  const auto notes = [](const Lines& cells, const ReadSettings& settings = {}) {
    std::string table = "node,time,it's\n";
    for (const auto& cell : cells) table += fmt::format("a,2021-01-13,\"{}\"\n", cell);
    return notes_on(table, settings);
  };
  CHECK(notes({"1.5", "2", "NaN"}).empty());
  CHECK(notes({"on", "off"}).empty());
  CHECK_THAT(notes({"101,102,103"}),
             ContainsSubstring("thousands") && ContainsSubstring(R"(--text 'it'\''s')"));
  CHECK_THAT(notes({"1.234", "2,5"}),
             ContainsSubstring("'1.234'") && ContainsSubstring("thousands"));
  CHECK_THAT(notes({"1.5", "on", "off"}), ContainsSubstring("--number"));
  CHECK_THAT(notes({"0042", "17"}), ContainsSubstring("--number"));
  CHECK_THAT(notes({"1.5", "ERR"}), ContainsSubstring("1 kept as text"));
  CHECK(notes({"101,102,103"}, {.texts = {"it's"}}).empty());
}

TEST_CASE("NA in a column of text has a note, and --verbatim keeps it") {
  const std::string file = "node,time,land,t\na,2021-01-13,ZA,NA\nb,2021-01-13,NA,7\n";
  CHECK(notes_on(file) ==
        "in 'land', 'NA' is read as no value; --verbatim land would keep it as text\n");
  CHECK(notes_on(file, {.nulls = {"NA"}}).empty());
  CHECK(notes_on(file, {.verbatims = {"land"}}).empty());
  CHECK(typed_column({"ZA", "NA", "NULL", "", "12", "?"}, ',',
                     {.verbatims = {"v"}, .nulls = {"?"}}) == R"("ZA" "NA" "NULL" - "12" -)");
  CHECK(read_rows("node,time\nNA,2021-01-13\n", {.verbatims = {"node"}}) ==
        Lines{"NA 2021-01-13T00:00:00.000Z {}"});
}

TEST_CASE("a decimal mark that its column does not show has a note") {
  const std::string file = "node,time,wh\na,2021-01-13,640\na,2021-01-14,2.750\n";
  CHECK(notes_on(file) ==
        "'wh' does not show its decimal mark, and '2.750' is read as 2.750; --decimal comma would "
        "make it 2750\n");
  CHECK(typed_column({"640", "2.750"}, ',', {.decimal = DecimalMark::comma}) == "640 2750");
  CHECK(notes_on(file, {.decimal = DecimalMark::point}).empty());
  CHECK(notes_on(file + "a,2021-01-15,0.125\n").empty());
  CHECK_THAT(notes_on("node;time;t;wh\na;2021-01-13;3,5;2,750\n"),
             ContainsSubstring("'2,750' is read as 2.750; --decimal point would make it 2750"));
}

}  // namespace
}  // namespace riffle::cli
