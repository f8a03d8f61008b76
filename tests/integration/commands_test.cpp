#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "support/shell.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE_METHOD(ShellStack, "every client command has an example, and misses its server plainly") {
  server.kill();
  for (const std::string command : {"import -", "export", "page", "latest", "agg --field n",
                                    "count", "nodes", "plot --field n", "watch"}) {
    CAPTURE(command);
    CHECK_THAT(shell.ok("riffle " + command + " --help").out,
               ContainsSubstring("Examples:\n  riffle " + command.substr(0, command.find(' '))));
    const auto outcome = shell.run("riffle " + command);
    CHECK(outcome.status == 1);
    CHECK(outcome.err ==
          "riffle: no riffle server at " + server.address() + ": Connection refused\n");
  }
}

TEST_CASE_METHOD(ShellStack, "wrong usage has its own exit status") {
  store_counting(1);
  for (const std::string arguments :
       {"", "page --order up", "page --from never", "page --where '{'", "export --coll ''",
        "export --node ''", "agg", "nodes --server a:b", "page --tz Mars", "oid 5c0f",
        "watch --mark", "page --limit 0", "import - --node a --node-column b"}) {
    CAPTURE(arguments);
    CHECK(shell.run("riffle " + arguments).status == 2);
  }
  CHECK(shell.run("riffle page --coll absent").status == 1);
}

TEST_CASE_METHOD(ShellStack, "oid converts either way with no server") {
  server.kill();
  CHECK(shell.ok("riffle oid 5c0f21fe4f644bd639fbbde7; riffle oid 800000000000000000000000").out ==
        "2018-12-11T02:33:34.000Z\n2038-01-19T03:14:08.000Z\n");
  CHECK(shell.ok("riffle oid 1; riffle oid '2018-12-11 10:35:10' --tz Asia/Shanghai").out ==
        "000000010000000000000000\n5c0f225e0000000000000000\n");
}

TEST_CASE_METHOD(Defined<ShellStack>, "page in a pipe prints one page and names the next") {
  store_counting(5);
  const auto first = shell.ok("riffle page --limit 2 --order desc");
  CHECK(parse(first.lines().at(0)).at("data").at("n") == 4);
  const auto second =
      shell.ok("riffle page --limit 2 --order desc " + first.err.substr(first.err.find("--after")));
  REQUIRE(second.lines().size() == 2);
  CHECK(parse(second.lines()[0]).at("data").at("n") == 2);
}

TEST_CASE_METHOD(Defined<ShellStack>, "page on a terminal turns by key press") {
  store_counting(9);
  const auto shown = shell.on_terminal("riffle page --limit 2", "n\033[CpGngq");
  std::string seen;
  for (auto at = shown.find("Z  "); at != std::string::npos; at = shown.find("Z  ", at + 1)) {
    seen += shown[at + 3];
  }
  CHECK(seen == "012345237801");
}

TEST_CASE_METHOD(ShellStack, "a terminal gets tables, and a pipe JSON Lines") {
  wire.ok(R"({"op":"put","node":"温度","time":5,"data":{"in":{"t":21.5},"s":"\u001b[2J"}})");
  wire.ok(
      R"({"op":"put","keep_received":true,"reports":[{"node":"b","time":6,"received":8,"data":{"in":{"t":-3}}}]})");
  CHECK(shell.on_terminal("riffle latest") ==
        "node  time                  in.t  s\n"
        "b     1970-01-01 00:00:06Z    -3\n"
        "温度  1970-01-01 00:00:05Z  21.5  \\u001b[2J\n");
  CHECK(shell.on_terminal("riffle agg --field in.t --combine --fn avg") ==
        "field  count  ignored   avg\nin.t       2        0  9.25\n");
  CHECK(shell.on_terminal("riffle nodes --prefix b --tz +01:00") ==
        "node  time                       received\n"
        "b     1970-01-01 01:00:06+01:00  1970-01-01 01:00:08+01:00\n");
  const std::string as_json =
      R"({"node":"b","time":"1970-01-01T00:00:06.000Z","received":"1970-01-01T00:00:08.000Z",)"
      R"("labels":{}})"
      "\n";
  CHECK(shell.on_terminal("riffle nodes --prefix b --json") == as_json);
  CHECK(shell.ok("riffle nodes --prefix b").out == as_json);
  CHECK(shell.ok("riffle latest --node c").err == "riffle: no report from 'c'\n");
}

TEST_CASE_METHOD(Defined<ShellStack>,
                 "without --node, commands cover more nodes than a request holds") {
  shell.ok(R"(seq -f '{"node":%.0f,"time":1,"n":1}' 2100 | riffle import -)");
  for (const std::string command : {"nodes", "latest", "agg --field n"}) {
    CHECK(shell.ok("riffle " + command + " | sort -u | wc -l").out == "2100\n");
  }
}

TEST_CASE_METHOD(ShellStack, "commands read a collection that has no nodes") {
  database.insert("log", parse(R"([{"_id":{"$oid":"5c0f21fe4f644bd639fbbde7"},"n":7}])"));
  wire.ok(R"({"op":"define","coll":"log","layout":"oid"})");
  shell.ok("riffle export --coll log | riffle import -");
  CHECK(parse(shell.ok("riffle latest").out).at("time") == "2018-12-11T02:33:34.000Z");
  CHECK(parse(shell.ok("riffle agg --field n").out).at("rows") == 1);
  CHECK_THAT(shell.ok("riffle plot --field n").out, ContainsSubstring("┤"));
}

TEST_CASE_METHOD(Defined<ShellStack>,
                 "a plot keeps one spike among many reports, and shows a gap") {
  store_counting(5000);
  wire.ok(R"({"op":"put","node":"a","time":77,"data":{"n":50000},"on_conflict":"replace"})");
  wire.ok(R"({"op":"delete","node":"a","from":2000,"to":3000})");
  wire.ok(R"({"op":"put","node":"a","time":"2100-01-01","data":{"n":1}})");
  CHECK_THAT(shell.ok("riffle plot --field n").lines().at(1),
             ContainsSubstring("50000 ┤") && ContainsSubstring("░"));
  CHECK(shell.ok("riffle plot --field n --svg n.svg && grep -c '<polyline' n.svg").out == "2\n");
  CHECK(shell.run("riffle plot --field absent").status == 1);
}

TEST_CASE_METHOD(ShellStack, "agg shows lists a value a line, and plot draws any number") {
  wire.ok(R"({"op":"put","node":"a","time":"1970-01-01","data":{"kwh":0,"state":"on"}})");
  wire.ok(R"({"op":"put","node":"a","time":"1970-01-02","data":{"kwh":5,"state":"off"}})");
  wire.ok(R"({"op":"put","node":"a","time":"1970-01-04","data":{"kwh":25,"state":"on"}})");
  CHECK(shell.on_terminal("riffle agg --field state --combine --fn durations --fn counts") ==
        "field  count  ignored  value  durations  counts\n"
        "state      0        3  off       172800       1\n"
        "state                  on         86400       2\n");
  CHECK(shell.run("riffle agg --field kwh --fn p101").status == 2);
  CHECK(shell.run("riffle plot --field kwh --fn counts").status == 2);

  const auto lines = shell.ok("riffle plot --field kwh --fn increase --every 1d").lines();
  CHECK_THAT(lines.at(1), ContainsSubstring("10") && ContainsSubstring("┤"));
  CHECK(lines.back() == "line: increase of each 1d; time in UTC");
  // Three days make one line. A range without a report has its part of that.
  const std::string svg = "riffle plot --field kwh --fn increase --every 1d --svg -";
  CHECK(shell.ok(svg + " | grep '<polyline' | grep -o , | wc -l").out == "3\n");
  CHECK(shell.ok(svg + " --from 1970-01-03 --to 1970-01-04 | grep -c '<circle'").out == "1\n");
}

TEST_CASE("the commands keep within a server's lowered limits") {
  ShellStack stack{{"--max-page-rows=3", "--max-batch-reports=2", "--max-list-items=2"}};
  const auto& shell = stack.shell;
  shell.write("in.csv",
              "node,time,n\na,2021-01-01,1\nb,2021-01-01,2\nc,2021-01-01,3\nd,2021-01-01,4\n");
  shell.ok("riffle import in.csv");
  CHECK(shell.ok("riffle export").lines().size() == 4);
  CHECK(shell.ok("riffle latest").lines().size() == 4);
}

}  // namespace
}  // namespace riffle::testing
