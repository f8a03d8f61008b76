// Labels on the command line.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE_METHOD(ShellStack, "label reads a table however it was saved, and may be repeated") {
  const std::string table =
      GENERATE("node,from,site,floor\nm,2024-05-15,NA,\nm,,north,007\n",
               "\xEF\xBB\xBF"
               "Devices\r\n\r\nDevice ID;Valid from;site;floor\r\nm;;north;=\"007\"\r\n;;;\r\n m "
               ";15.05.2024; NA ;\r\n");
  shell.write("devices.csv", table);
  CHECK(shell.ok("riffle label --file devices.csv").out == "2 changed, 0 failed\n");
  CHECK(shell.ok("riffle label --file - < devices.csv").out == "0 changed, 0 failed\n");
  CHECK(shell.ok("riffle labels --node m").out ==
        R"({"from":null,"to":"2024-05-15T00:00:00.000Z","labels":{"floor":"007","site":"north"}})"
        "\n"
        R"({"from":"2024-05-15T00:00:00.000Z","to":null,"labels":{"floor":"007","site":"NA"}})"
        "\n");
}

TEST_CASE_METHOD(ShellStack, "label names the lines that fail, and stops at what is ambiguous") {
  shell.write("rows.csv", "meter,site,to\na,n,\nb,n,soon\n,n,\na,s,\nc,n,,extra\n");
  const auto outcome = shell.run("riffle label --file rows.csv");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == "1 changed, 4 failed\n");
  CHECK_THAT(outcome.err, ContainsSubstring("line 3: ") && ContainsSubstring("line 4: no node") &&
                              ContainsSubstring("line 5: node 'a' has the label") &&
                              ContainsSubstring("line 6: 4 cells"));
  const auto fault_of = [this](std::string_view table) {
    shell.write("table.csv", table);
    const auto refused = shell.run("riffle label --file table.csv");
    CHECK(refused.out.empty());
    return refused.err;
  };
  CHECK_THAT(fault_of("node,site,from\nx,n,01/02/2024\n"), ContainsSubstring("--time-format"));
  CHECK_THAT(fault_of("serial,site\nx,n\n"), ContainsSubstring("--node-column"));
  CHECK_THAT(fault_of("id,kind\nx,pump\ny,sensor\nz,pump\n"), ContainsSubstring("--header-line 1"));
  // A first row of words is no line of units.
  shell.write("floors.csv", "node,floor\nhall,ground\nk1,1\nk2,2\n");
  CHECK(shell.ok("riffle label --file floors.csv --dry-run").lines().size() == 3);
  CHECK(wire.ok("labels").at("names") == parse(R"([{"name":"site","nodes":1}])"));
}

TEST_CASE_METHOD(ShellStack, "the commands select, group and rank by labels") {
  for (const auto* node : {"a", "b", "c"}) store_counting(*node - 'a' + 2, node);
  shell.ok(
      "riffle label --node a --node b --set site=north --set min=1 && riffle label --node c "
      "--set site=south && riffle label --node b --remove min --from 0");
  CHECK(shell.run("riffle label --node c --set site=east").status == 1);
  CHECK(shell.ok("riffle count --match site=north").out == "5\n");
  CHECK(shell.ok("riffle count --match site=north --match site=south").out == "9\n");
  CHECK(shell.ok(R"(riffle count --match site=north --match '{"min":{"exists":false}}')").out ==
        "3\n");
  for (const std::string command : {"export", "latest", "nodes", "agg --field n"})
    CHECK_THAT(shell.ok("riffle " + command + " --match min=1").out,
               ContainsSubstring(R"("node":"a")") && !ContainsSubstring(R"("node":"b")"));
  CHECK(parse(shell.ok("riffle agg --field n --sort n.max --limit 1").out).at("node") == "c");
  CHECK(parse(shell.ok(R"(riffle agg --field n --group-by site --having '{"rows":5}')").out)
            .at_pointer("/labels/site") == "north");
  CHECK_THAT(shell.on_terminal("riffle fleet --group-by site --group-by min"),
             ContainsSubstring("site   labels.min  nodes") &&
                 ContainsSubstring("north  1               1"));
  CHECK_THAT(shell.on_terminal("riffle labels --name site"), ContainsSubstring("north      2"));
  const auto plot = shell.ok("riffle plot --field n --group-by site").out;
  // A node without the field does not widen the range.
  wire.ok(R"({"op":"put","node":"d","time":"2020-01-01","data":{"other":1}})");
  CHECK(shell.ok("riffle plot --field n --group-by site").out == plot);
  CHECK_THAT(plot, ContainsSubstring("n of site=north") && ContainsSubstring("n of site=south"));
  CHECK_THAT(shell.ok("riffle plot --field n --match site=south --svg -").out,
             ContainsSubstring(">c<"));

  for (const std::string wrong :
       {"count --match site", "count --match site=", "label --node a", "delete --prefix '' --all"})
    CHECK(shell.run("riffle " + wrong).status == 2);
  CHECK(shell.ok("riffle delete --match site=north --all").out == "5\n");
}

}  // namespace
}  // namespace riffle::testing
