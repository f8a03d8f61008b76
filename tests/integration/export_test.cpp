#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "support/shell.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(ShellStack, "an export imports into an identical collection") {
  const std::string_view definition =
      GENERATE(R"("layout":"key")", R"("precision":"ms")", R"("layout":"index")");
  const std::string format = GENERATE("jsonl", "csv");
  CAPTURE(definition, format);
  define_reports(*this, fmt::format(R"({{"op":"define",{}}})", definition));
  wire.ok(R"({"op":"put","keep_received":true,"reports":[)"
          R"({"node":"=a.1","time":1.25,"received":7.5,"data":{"n":9007199254740993,"d":1018.0,)"
          R"("s":"0042","t":"12E4","null":null,"":{"$date":"2021-01-13T08:18:24Z"},"time":[1]}},)"
          R"({"node":"b","time":2,"data":{"n":"NA","d":"=1+1","s":"a\n\"b\"","late":true}}]})");
  const auto original = shell.ok("riffle export");
  REQUIRE(original.lines().size() == 2);
  shell.ok("riffle export --format " + format + " | riffle import - --coll copy");
  CHECK(shell.ok("riffle export --coll copy").out == original.out);
}

TEST_CASE_METHOD(Defined<ShellStack>, "export takes a selection") {
  store_counting(10, "a");
  store_counting(10, "b");
  store_counting(10, "c");
  CHECK(shell
            .ok(R"(riffle export --node c --node a --from 1970-01-01T00:00:08 --format csv )"
                R"(--where '{"n":{"lt":9}}' | cut -d, -f1,5)")
            .out == "key,n\na.0000000008,8\nc.0000000008,8\n");
}

TEST_CASE_METHOD(Defined<ShellStack>, "export survives a restart without a gap or a repeat") {
  store_counting(22'000);
  // The pipe is not read until the server has been killed, which holds the export at its first
  // page.
  Process exporting{shell.command(R"(riffle export | { read -r first; echo "$first" >all
    for _ in {1..1200}; do [[ -e go ]] || sleep 0.05; done; cat >>all; })")};
  eventually("the export begins", [&] { return !shell.read("all").empty(); });
  server.kill();
  shell.write("go", "");
  eventually("it notices", [&] { return exporting.output().find("again") != std::string::npos; });
  server.start();
  CHECK(exporting.wait() == 0);
  CHECK(shell.ok("riffle export | cmp - all && wc -l <all").out == "22000\n");
}

TEST_CASE_METHOD(ShellStack, "export ends quietly on a closed pipe, and loudly on a full disk") {
  store_counting(6000);
  const auto outcome = shell.ok("riffle export | head -n 1");
  CHECK(outcome.lines().size() == 1);
  CHECK(outcome.err.empty());
  CHECK(shell.run("riffle export >/dev/full").err ==
        "riffle: can't write standard output: No space left on device\n");
}

}  // namespace
}  // namespace riffle::testing
