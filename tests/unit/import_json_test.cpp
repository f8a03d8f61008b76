#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "unit/import_reading.hpp"

namespace riffle::cli {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("JSON rows read the same whichever program wrote them") {
  const std::string_view text =
      GENERATE(R"({"device":"a.1","ts":1610525904,"v":1018.0})",
               "\xEF\xBB\xBF\r\n"
               R"({ "Node" : "a.1", "Time" : "2021-01-13T16:18:24+08:00", "v" : 1018.0 })"
               "\r\n\r\n",
               R"([{"node":"a.1","time":1610525904000,"v":1018.0}])",
               R"([[{"node":"a.1","time":1610525904000,"v":1018.0}]])",
               "{\n\t\"node\": \"a.1\",\n\t\"time\": \"1610525904\",\n\t\"v\": 1018.0\n}\n",
               R"({"key":"a%2E1.1610525904","node":"a.1","time":"2021-01-13T08:18:24.000Z",)"
               R"("received":"2021-01-13T08:18:25.120Z","data":{"v":1018.0}})",
               R"({"_id":"a%2E1.1610525904","nodeId":"a.1","v":1018.0,)"
               R"("createTime":{"$date":"2021-01-13T08:18:25.12Z"}})",
               R"({"_id":{"$oid":"5c0f21fe4f644bd639fbbde7"},"nodeId":"a.1","v":1018.0,)"
               R"("measureDate":{"$date":{"$numberLong":"1610525904000"}}})",
               R"({"_id":{"$oid":"5ffeacd04f644bd639fbbde7"},"nodeId":"a.1","v":1018.0})");
  CAPTURE(text);
  CHECK(read_rows(text) == Lines{R"(a.1 2021-01-13T08:18:24.000Z {"v":1018.0})"});
}

TEST_CASE("a JSON row's node and time may lie inside it") {
  CHECK(read_rows(R"({"ids":{"eui":7},"at":{"utc":5}})",
                  {.node_column = "ids.eui", .time_columns = {"at.utc"}, .drops = {"at"}}) ==
        Lines{R"(7 1970-01-01T00:00:05.000Z {"ids":{"eui":7}})"});
}

TEST_CASE("a bad JSON line fails alone") {
  const auto rows = read_rows(
      "{\"node\":\"a\",\"time\":1,\n[1]\n{\"node\":\"a\"}\n"
      "{\"node\":\"a\",\"time\":2,\"n\":18446744073709551616}\n");
  REQUIRE(rows.size() == 4);
  CHECK_THAT(rows[0], ContainsSubstring("line 1: not JSON"));
  CHECK(rows[1] == "line 2: not a JSON object");
  CHECK(rows[2] == "line 3: no time in 'time'");
  CHECK(rows[3] == R"(a 1970-01-01T00:00:02.000Z {"n":18446744073709551616})");
}

TEST_CASE("gzip is read to its last member, and is refused if cut short") {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += fmt::format("{{\"node\":\"a\",\"time\":{}}}\n", i);
  const auto zipped = gzipped(text);
  CHECK(read_rows(zipped + zipped) == read_rows(text + text));
  CHECK(read_rows(zipped).size() == 5000);
  CHECK_THROWS_WITH(read_rows(zipped.substr(0, zipped.size() - 3)), ContainsSubstring("gzip"));
}

TEST_CASE("the format is told the same however little the first read brings") {
  const std::string text = "a log line\n{\"node\":\"a\",\"time\":1}\n";
  const auto cut = GENERATE(2, 3, 11);
  CHECK(read_rows(gzipped(text.substr(0, cut)) + gzipped(text.substr(cut))) == read_rows(text));
}

TEST_CASE("an input with no rows is no fault") {
  CHECK(read_rows(GENERATE("", "\n\n", "[]", "node,time\n")).empty());
}

TEST_CASE("rows inside a document are offered, and read with --rows") {
  const std::string rows = R"([{"time":1,"s":"]}"},{"time":2,"list":[{"time":9}]}])";
  const auto document =
      R"({"x":"\"list\":[","list":[7],"a":{"b":{"list":[8]},"list":)" + rows + "}}";
  const Lines expected{R"(n 1970-01-01T00:00:01.000Z {"s":"]}"})",
                       R"(n 1970-01-01T00:00:02.000Z {"list":[{"time":9}]})"};
  CHECK_THROWS_WITH(read_rows(document, {.node = "n"}), ContainsSubstring("--rows a.list"));
  CHECK(read_rows(document, {.node = "n", .rows = "a.list"}) == expected);
  CHECK(read_rows(document + '\n' + document, {.node = "n", .rows = "a.list"}).size() == 4);
  CHECK(read_rows("{\"r\": [\n{\"a\": " + rows + "}\n]}", {.node = "n", .rows = "r.a"}) ==
        expected);
  CHECK_THROWS_WITH(read_rows(document, {.rows = "a.none"}), ContainsSubstring("no array there"));
  CHECK_THROWS_WITH(read_rows(R"({"a":[{"time":1},)", {.rows = "a"}),
                    ContainsSubstring("ends inside"));
  CHECK_THAT(notes_on(R"({"node":"n","time":1,"a":)" + rows + "}"), ContainsSubstring("--rows a"));
}

TEST_CASE("a document may be larger than a row may") {
  std::string document = R"({"rows":[)";
  const auto row = fmt::format(R"({{"time":1,"s":"{:x<100000}"}},)", "");
  for (int i = 0; i < 140; ++i) document += row;
  document.back() = ']';
  CHECK_THROWS_WITH(read_times(document + '}'), ContainsSubstring("--rows"));
  CHECK(read_times(document + '}', {.rows = "rows"}).size() == 140);
}

TEST_CASE("nested paths are offered where no member will do") {
  const std::string row = R"({"m":{"ids":{"dev_eui":"a"},"at":"2021-01-13T00:00:00Z","t":4.5}})";
  CHECK_THROWS_WITH(read_rows(row), ContainsSubstring("the candidates are 'm.at'."));
  CHECK_THROWS_WITH(read_rows(row, {.time_columns = {"m.at"}}),
                    ContainsSubstring("are 'm.ids.dev_eui'."));
  CHECK_THROWS_WITH(read_rows("{}"), ContainsSubstring("no column is left"));
}

TEST_CASE("NaN is null, and --null and --number work on JSON's members") {
  const std::string start = R"({"node":"a","time":1,)";
  CHECK(read_rows(start + R"("v":NaN,"s":"NaN\" NaN"})")
            .at(0)
            .ends_with(R"({"v":null,"s":"NaN\" NaN"})"));
  CHECK_THROWS_WITH(read_rows(start + R"("v":-Infinity})"), ContainsSubstring("--null Infinity"));
  CHECK(read_rows(start + R"("v":-Infinity,"w":-999.0,"x":"2.50","y":"on","z":"3"})",
                  {.numbers = {"x", "y"}, .nulls = {"Infinity", "-999"}})
            .at(0)
            .ends_with(R"({"v":null,"x":2.50,"y":"on","z":"3"})"));
}

}  // namespace
}  // namespace riffle::cli
