#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "support/shell.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string counting_csv(int rows) {
  std::string csv = "node,time,n\n";
  for (int n = 0; n < rows; ++n) csv += fmt::format("n{},{},{}\n", n % 7, 1'600'000'000 + n, n);
  return csv;
}

void skip_without_sensor_files() {
  const char* folder = std::getenv("RIFFLE_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr || !exists(std::filesystem::path{folder} / "weather.csv")) {
    SKIP("RIFFLE_TEST_DATA does not name a folder of the real sensor data");
  }
}

void check_imported_figures(const Outcome& agg, int count, double min, double max, double mean) {
  const auto figures = parse(agg.out).at("values").as_object().begin()->value();
  CHECK(figures.at("count") == count);
  CHECK(figures.at("min").to_number<double>() == min);
  CHECK(figures.at("max").to_number<double>() == max);
  CHECK_THAT(figures.at("avg").as_double(), Catch::Matchers::WithinRel(mean, 1e-12));
}

TEST_CASE_METHOD(Defined<ShellStack>, "import says which columns it took, and is safe to repeat") {
  shell.write("in.csv", counting_csv(2500) + "n0,1700000000.5,1\n");
  const auto first = shell.ok("riffle import in.csv");
  CHECK(first.out == "2501 stored, 0 unchanged, 0 failed, 1 times rounded\n");
  CHECK_THAT(first.err, ContainsSubstring("node from 'node'; time from 'time'"));
  CHECK(shell.ok("gzip <in.csv | riffle import -").out ==
        "0 stored, 2501 unchanged, 0 failed, 1 times rounded\n");
  CHECK(database.find("reports").size() == 2501);
  CHECK_THAT(shell.on_terminal("riffle import in.csv"),
             ContainsSubstring("/s, ") && ContainsSubstring(" left"));
}

TEST_CASE_METHOD(ShellStack, "failed rows are named, and kept to be imported again") {
  shell.write("in.csv",
              "node;time;t\xB0\r\na;2021-01-13;1,5\r\na;never;2\r\na;2021-01-13;2,5\r\n"
              "b;2021-01-13;3\r\n");
  const auto first = shell.run("riffle import in.csv --encoding latin1 --rejects failed.csv");
  CHECK(first.status == 1);
  CHECK(first.out == "2 stored, 0 unchanged, 2 failed, 0 times rounded\n");
  CHECK_THAT(first.err,
             ContainsSubstring("line 3: time 'never'") && ContainsSubstring("line 4: conflict") &&
                 ContainsSubstring("--layout index") && ContainsSubstring("--precision ms"));
  CHECK(shell.read("failed.csv") == "node;time;t\xB0\r\na;never;2\r\na;2021-01-13;2,5\r\n");

  CHECK(shell.run("riffle import failed.csv --rejects ./failed.csv").status == 2);
  CHECK(shell
            .ok("sed s/never/2021-01-14/ failed.csv | riffle import - --encoding latin1 "
                "--on-conflict replace")
            .out == "1 stored, 0 unchanged, 1 updated, 0 failed, 0 times rounded\n");
  CHECK(wire.ok(R"({"op":"get","key":"a.1610496000"})").at("row").at("data") ==
        parse(R"({"t°":2.5})"));
}

TEST_CASE_METHOD(ShellStack, "a row that can't be stored fails no other") {
  const auto row = [](int time, std::string_view value) {
    return fmt::format("{{\"node\":\"a\",\"time\":{},\"v\":{}}}\n", time, value);
  };
  shell.write("in.jsonl", row(1, "1") + row(2, "18446744073709551616") + row(3, "\"\xE9\"") +
                              row(4, '"' + fmt::format("{:x<9000000}", "") + '"') +
                              row(5, std::string(150, '[') + std::string(150, ']')) + row(6, "6"));
  const auto outcome = shell.run("riffle import in.jsonl");
  CHECK(outcome.out == "2 stored, 0 unchanged, 4 failed, 0 times rounded\n");
  CHECK_THAT(outcome.err, ContainsSubstring("line 2: ") && ContainsSubstring("line 4: ") &&
                              ContainsSubstring("line 3: this is not UTF-8"));
}

TEST_CASE_METHOD(ShellStack, "an ambiguous table stores nothing") {
  shell.write("in.csv", counting_csv(3000) + "a,01/02/2024,1\n");
  const auto outcome = shell.run("riffle import in.csv");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("--time-format"));
  CHECK(database.find("reports").empty());
}

TEST_CASE_METHOD(ShellStack, "the summary has the first and last time stored, and each judgement") {
  shell.write(
      "in.csv",
      "node,time,v\na,2021-01-14,on\na,2021-01-13 08:00:00.5,off\na,2021-01-14,7\n,2030-01-01,x\n");
  CHECK_THAT(
      shell.run("riffle import in.csv").err,
      ContainsSubstring(
          "the first time is 2021-01-13T08:00:00.000Z, and the last 2021-01-14T00:00:00.000Z") &&
          ContainsSubstring("--number v") && ContainsSubstring("--name-column"));
}

TEST_CASE_METHOD(ShellStack, "a dry run needs no server, and foretells what an import does") {
  shell.write("in.csv",
              "node,time,t,_riffle,spare\na,2021-01-13 08:00:00.5,1.5,,\na,2021-01-13 "
              "08:00:00.7,2,,\nb,2021-01-14,ERR,,\n"
              "b,2021-01-14,ERR,,\nc,never,1,,\nd,2021-01-15,1,other,\n" +
                  std::string(201, 'e') + ",2021-01-15,1,,\n");
  const std::string options =
      GENERATE("", "--precision ms", "--layout index", "--on-conflict replace");
  CAPTURE(options);
  const auto dry = shell.run(
      fmt::format("riffle import in.csv --dry-run --rejects dry.csv --server 127.0.0.1:{} {}",
                  free_port(), options));
  CHECK(wire.code("page") == "no_collection");
  const auto real = shell.run("riffle import in.csv --rejects real.csv " + options);
  CHECK(dry.status == 1);
  CHECK(dry.out.ends_with(real.out));
  CHECK(shell.ok("sort dry.csv").out == shell.ok("sort real.csv").out);
  CHECK_THAT(dry.out, ContainsSubstring("node from 'node'; time from 'time'") &&
                          ContainsSubstring("field 't': number (2), text (2)") &&
                          ContainsSubstring("field 'spare': no values") &&
                          ContainsSubstring(R"(row 'a' 2021-01-13T08:00:00.500Z {"t":1.5})") &&
                          ContainsSubstring("and the last 2021-01-14T00:00:00.000Z"));
  CHECK_THAT(dry.err, ContainsSubstring("line 6: time 'never'") && ContainsSubstring("line 7: ") &&
                          ContainsSubstring("line 8: node"));
}

TEST_CASE_METHOD(ShellStack, "a dry run merges rows as the server does") {
  const auto row = [](std::string_view node, std::string_view data) {
    return fmt::format("{{\"node\":\"{}\",\"time\":1700000000,{}}}\n", node, data);
  };
  const std::string text(600'000, 'x');
  shell.write("in.jsonl", row("a", R"("t":5,"rh":60)") + row("a", R"("rh":60)") +
                              row("a", R"("p":{"x":1})") + row("a", R"("t":5,"p":{"x":1})") +
                              row("a", R"("p":{"y":2})") + row("big", R"("one":")" + text + '"') +
                              row("big", R"("two":")" + text + '"'));
  const auto [options, counts] = GENERATE(table<std::string, std::string>(
      {{"", "2 stored, 2 unchanged, 2 updated, 1 failed, 0 times rounded\n"},
       {"--layout index", "0 stored, 0 unchanged, 7 failed, 0 times rounded\n"}}));
  const auto import = "riffle import in.jsonl --on-conflict merge " + options;
  CHECK(shell.run(import + " --dry-run | tail -n 1").out ==
        "nothing was stored; a new collection would have " + counts);
  CHECK(shell.run(import).out == counts);
}

TEST_CASE_METHOD(ShellStack, "judgements on rows that are read only once have their notes too") {
  const auto [input, options, note] = GENERATE(table<std::string, std::string, std::string>(
      {{"land,wh\nNA,2.750", "--node a --time now", "--verbatim land"},
       {"land,wh\nNA,2.750", "--node a --time now", "--decimal comma would make it 2750"},
       {"node,time\nNA,1700000000", "", "--verbatim node"},
       {R"({"time":1700000000,"wh":"2,750"})", "--node a --number wh",
        "read as 2750; --decimal"}}));
  CHECK_THAT(shell.run(fmt::format("echo '{}' | riffle import - {}", input, options)).err,
             ContainsSubstring(note));
}

TEST_CASE_METHOD(ShellStack, "rows without a time are stored as they come through a pipe") {
  const auto [options, first, second] = GENERATE(table<std::string, std::string, std::string>(
      {{"", R"({"t":1.5})", R"({"t":2})"}, {"--columns t", "1.5", "2"}, {"", "t;u\n1,5;", "2;"}}));
  Process import{shell.command(fmt::format(R"({{ echo '{}'
    for _ in {{1..1200}}; do [[ -e go ]] || sleep 0.05; done
    echo '{}'; }} | riffle import - --node a --time now {})",
                                           first, second, options))};
  eventually("the first row is stored", [&] { return !database.find("reports").empty(); });
  shell.write("go", "");
  CHECK(import.wait() == 0);
  const auto rows = wire.ok("page", {{"from", "now-10m"}, {"node", "a"}}).at("rows").as_array();
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("data") == parse(R"({"t":1.5})"));
  CHECK(rows[1].at("data") == parse(R"({"t":2})"));
}

TEST_CASE_METHOD(ShellStack, "the options for a logger's file reach the reader, or are refused") {
  shell.write(
      "in.txt",
      "station 7\nrubbish\n2021-01-13  t  -9999\n2021-01-13  rh 55\n2021-01-13  mode ---\n");
  shell.ok(
      "riffle import in.txt --node a --delimiter space --data-line 3 --columns time,what,value "
      "--name-column what --value-column value --null -9999 --null ---");
  CHECK(wire.ok("latest", {{"node", "a"}}).at("row").at("data") == parse(R"({"rh":55})"));
  for (const auto* options :
       {"--delimiter ab", "--header-line 0", "--header-line 2 --data-line 2", "--name-column a",
        "--time now --time-column t", "--time then", "--rows a --columns b"}) {
    CHECK(shell.run(std::string{"riffle import in.txt "} + options).status == 2);
  }
  CHECK_THAT(shell.ok("riffle export --format csv --tz Asia/Tokyo").err,
             ContainsSubstring("are UTC"));
}

TEST_CASE("import reads local times in the server's zone unless told another") {
  ShellStack stack{{"--timezone", "+08:00", "--collection", "own"}};
  stack.shell.write("in.csv", "node,time\na,2021-01-13 16:18:24\n");
  stack.shell.ok("riffle import in.csv && riffle import in.csv --tz Asia/Tokyo");
  const auto rows = stack.wire.ok("page").at("rows");
  CHECK(rows.at(0).at("time") == "2021-01-13T07:18:24.000Z");
  CHECK(rows.at(1).at("time") == "2021-01-13T08:18:24.000Z");
}

TEST_CASE_METHOD(Defined<ShellStack>, "JSON from a pipe is stored as it comes, across a restart") {
  Process import{shell.command(R"({ echo '{"node":"a","time":1}'
    for _ in {1..1200}; do [[ -e go ]] || sleep 0.05; done
    seq -f '{"node":"a","time":%.0f}' 2 9000; } | riffle import -)")};
  eventually("the first row is stored", [&] { return !database.find("reports").empty(); });
  server.kill();
  shell.write("go", "");
  eventually("import notices", [&] { return import.output().find("again") != std::string::npos; });
  server.start();
  CHECK(import.wait() == 0);
  // The kill may come between the first row's write and its reply.
  CHECK_THAT(import.output(), ContainsSubstring("9000 stored, 0 unchanged, 0 failed") ||
                                  ContainsSubstring("8999 stored, 1 unchanged, 0 failed"));
  CHECK(database.find("reports").size() == 9000);
}

TEST_CASE_METHOD(ShellStack, "real weather data imports to its known figures") {
  skip_without_sensor_files();
  CHECK(shell.ok(R"(riffle import "$RIFFLE_TEST_DATA/weather.csv" --node-column origin)").out ==
        "26115 stored, 0 unchanged, 0 failed, 0 times rounded\n");
  check_imported_figures(shell.ok("riffle agg --node EWR --field temp"), 8702, 10.94, 100.04,
                         55.546552516662835);
  check_imported_figures(shell.ok("riffle agg --node JFK --field temp"), 8706, 12.02, 98.06,
                         54.47215024121295);
}

TEST_CASE_METHOD(Defined<ShellStack>, "real parking data imports with its repeats unchanged") {
  skip_without_sensor_files();
  CHECK(shell
            .ok(R"(riffle import "$RIFFLE_TEST_DATA/hourly_parking.csv" --tz Europe/London )"
                "--node-column SystemCodeNumber")
            .out == "35501 stored, 216 unchanged, 0 failed, 0 times rounded\n");
  CHECK(shell.ok("riffle nodes").lines().size() == 30);
}

TEST_CASE_METHOD(ShellStack, "real LoRaWAN frames import whole where a second may hold two") {
  skip_without_sensor_files();
  const std::string import = R"(riffle import "$RIFFLE_TEST_DATA/FTD_0018B20000020.ndjson.gz" )";
  CHECK_THAT(shell.ok(import + GENERATE("--precision ms", "--layout index")).out,
             ContainsSubstring("16954 stored, 0 unchanged, 0 failed, 0 times rounded"));
  check_imported_figures(
      shell.ok("riffle agg --node 0018B20000020CBC --field decoded.payload.temperature"), 3122, 18,
      37, 26.089045483664318);
}

}  // namespace
}  // namespace riffle::testing
