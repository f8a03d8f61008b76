#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "cli/import/row_sorter.hpp"
#include "unit/import_reading.hpp"

namespace riffle::cli {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Rows of `NODE CLOCK`, in the night in which London's 01:00 to 02:00 came twice. It gives each
/// one's clock in UTC, or `failed`, in the order of the input.
std::string in_utc(const Lines& rows) {
  std::string file = "node,time,row\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    file += fmt::format("{},2023-10-29 {},{}\n", rows[i].front(), rows[i].substr(2), i);
  }
  Lines clocks(rows.size(), "failed");
  for (const auto& row : read_rows(file, {.zone = Zone::named("Europe/London", "tz")})) {
    if (row.starts_with("line")) {
      CHECK_THAT(row, ContainsSubstring("occurs twice"));
    } else {
      clocks.at(std::stoul(row.substr(row.rfind(':') + 1))) = row.substr(row.find('T') + 1, 5);
    }
  }
  return fmt::to_string(fmt::join(clocks, " "));
}

TEST_CASE("the order of a node's rows settles the hour that comes twice") {
  CHECK(in_utc({"a 00:30", "a 01:00", "a 01:30", "a 01:10", "a 02:00"}) ==
        "23:30 00:00 00:30 01:10 02:00");
  CHECK(in_utc({"a 01:00", "a 01:00"}) == "00:00 01:00");
  CHECK(in_utc({"a 01:00", "a 01:00", "a 01:30", "a 01:30"}) == "00:00 01:00 00:30 01:30");
  CHECK(in_utc({"a 01:40", "b 01:05", "a 01:20", "b 01:45", "b 01:25"}) ==
        "00:40 00:05 01:20 00:45 01:25");
  CHECK(in_utc({"a 02:00", "a 01:30", "a 01:00", "a 01:30", "a 01:00", "a 00:30"}) ==
        "02:00 01:30 01:00 00:30 00:00 23:30");
}

TEST_CASE("an order that settles nothing fails just the rows of that hour") {
  CHECK(in_utc({"a 00:30", "a 01:00", "a 01:30", "a 02:00"}) == "23:30 failed failed 02:00");
  CHECK(in_utc({"a 01:30", "a 01:10", "a 01:40", "a 01:20"}) == "failed failed failed failed");
}

TEST_CASE("a long table's readings become one report, wherever they lie") {
  const ReadSettings settings{.name_column = "what", .value_column = "value"};
  const std::string file =
      "node,time,what,value,unit\na,2021-01-13,t,1.5,C\na,2021-01-14,t,2,C\nb,2021-01-13,t,,C\n"
      "a,2021-01-13,on,TRUE,\na,2021-01-13,serial,0042,\na,2021-01-13,t,1.5,C\na,2021-01-14,t,3,"
      "C\na,2021-01-14,,9,\n";
  CHECK(read_rows(file, settings) ==
        Lines{"line 9: no name in 'what'",
              R"(a 2021-01-13T00:00:00.000Z {"t":1.5,"on":true,"serial":"0042"})",
              R"(a 2021-01-14T00:00:00.000Z {"t":2})", R"(a 2021-01-14T00:00:00.000Z {"t":3})",
              "b 2021-01-13T00:00:00.000Z {}"});
  CHECK_THAT(notes_on(file, settings), ContainsSubstring("left out: 'unit'"));
  CHECK(
      read_rows(
          R"([{"node":"a","time":1,"what":"t","value":1},{"node":"a","time":1,"what":"u","value":[2]}])",
          settings) == Lines{R"(a 1970-01-01T00:00:01.000Z {"t":1,"u":[2]})"});
}

TEST_CASE("a long table with annotations, in several parts, is read whole") {
  const auto part = [](std::string_view type, std::string_view name, std::string_view value) {
    return fmt::format(
        "#group,false,true,false,false,true,true\n#datatype,long,dateTime:RFC3339,dateTime:RFC3339,"
        "{},string,string\n"
        ",table,_start,_time,_value,_field,device\n,0,2021-01-01T00:00:00Z,2021-01-13T00:00:00Z,{},"
        "{},a\n\n",
        type, value, name);
  };
  const auto file = part("double", "t", "1.5") + part("string", "mode", "eco");
  CHECK_THAT(notes_on(file), ContainsSubstring("--name-column _field --value-column _value"));
  CHECK(read_rows(file, {.name_column = "_field", .value_column = "_value"}) ==
        Lines{R"(a 2021-01-13T00:00:00.000Z {"t":1.5,"mode":"eco"})"});
}

TEST_CASE("rows that are sorted in many runs come back whole, by key and then by line") {
  std::mt19937 random{7};
  RowSorter sorter{20'000};
  std::map<std::string, Lines> expected;
  for (std::size_t line = 1; line <= 3'000; ++line) {
    const auto node = std::string(1 + random() % 3, static_cast<char>(random() % 4 * 80));
    const auto text = std::to_string(line) + std::string(line % 500 == 0 ? 100'000 : 0, '\0');
    sorter.add(node, {.parsed = {.node = node, .received = Instant{Duration{line}}},
                      .line = line,
                      .text = text});
    expected[node].push_back(text);
  }
  for (auto group = sorter.take_group(); !group.empty(); group = sorter.take_group()) {
    Lines texts;
    for (const auto& row : group) {
      REQUIRE(row.parsed.received == Instant{Duration{row.line}});
      texts.push_back(row.text);
    }
    const auto known = expected.extract(group.front().parsed.node);
    REQUIRE((known && known.mapped() == texts));
  }
  CHECK(expected.empty());
}

}  // namespace
}  // namespace riffle::cli
