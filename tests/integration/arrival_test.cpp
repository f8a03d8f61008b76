// Reports without a time of their own: none is taken for a resend, and they keep their order.

#include <chrono>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "api_stack.hpp"
#include "needs.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

/// Each number comes twice in a row, and again a little later.
Numbers pulses(int count) {
  Numbers numbers;
  for (int i = 0; i < count; ++i) numbers.push_back(i / 2 % 7);
  return numbers;
}

List untimed_reports(const Numbers& numbers) {
  List reports;
  for (const auto n : numbers) reports.push_back(Object{{"node", "a"}, {"data", Object{{"n", n}}}});
  return reports;
}

struct Arrivals : ApiStack {
  /// Runs the test in each layout that keeps ties.
  void define_with_ties() {
    const std::string layout = GENERATE(R"("index")", R"("index","time_type":"s")",
                                        R"("oid","node_field":"nodeId")", R"("timeseries")");
    if (layout == R"("timeseries")") skip_before_mongodb(6, "time-series layout");
    wire.ok(fmt::format(R"({{"op":"define","layout":{}}})", layout));
  }

  Json page_of(std::string_view collection = "reports") {
    return wire.ok("page", {{"coll", collection}, {"node", "a"}, {"limit", 1'000}});
  }

  void check_holds(const Numbers& numbers) {
    const auto page = page_of();
    CHECK(numbers_in(page) == numbers);
    CHECK(std::ranges::all_of(page.at("rows").as_array(), [](const Json& row) {
      return row.at("time").as_string() <= row.at("received").as_string();
    }));
    CHECK(wire.ok("latest", {{"node", "a"}}).at("row") == page.at("rows").as_array().back());
  }

  Shell shell{server};
};

TEST_CASE_METHOD(Arrivals, "puts without a time are all stored, in order", "[http]") {
  define_with_ties();
  auto numbers = pulses(200);
  std::string lines;
  for (const auto n : numbers) {
    lines += fmt::format(R"({{"op":"put","node":"a",{}"data":{{"n":{}}}}})",
                         n % 2 == 0 ? "" : R"("time":"now",)", n) +
             '\n';
  }
  wire.send(lines);
  for (std::size_t i = 0; i < numbers.size(); ++i) REQUIRE(wire.read().at("status") == "stored");
  CHECK(wire.ok("put", {{"reports", untimed_reports(numbers)}}).at("stored") == 200);
  std::ranges::copy(pulses(200), std::back_inserter(numbers));
  check_holds(numbers);
}

TEST_CASE_METHOD(Arrivals, "a webhook's messages without a time are all stored, in order",
                 "[http]") {
  define_with_ties();
  Numbers all;
  for (int body = 0; body < 3; ++body) {
    const auto reply =
        post("/v1/ingest/reports?node=node&data=data", serialize(untimed_reports(pulses(300))));
    CHECK(parse(reply.body).at("stored") == 300);
    std::ranges::copy(pulses(300), std::back_inserter(all));
  }
  check_holds(all);
}

TEST_CASE_METHOD(Arrivals, "each import of rows without a time stores them all, in order",
                 "[http]") {
  define_with_ties();
  std::string table = "n\n";
  for (const auto n : pulses(500)) table += fmt::format("{}\n", n);
  shell.write("pulses.csv", table);
  Numbers all;
  for (const auto* flag : {"", "--dry-run", ""}) {
    const auto command = fmt::format("riffle import pulses.csv --node a --time now {}", flag);
    CHECK_THAT(shell.ok(command).out, ContainsSubstring("500 stored, 0 unchanged"));
    if (*flag == '\0') std::ranges::copy(pulses(500), std::back_inserter(all));
  }
  check_holds(all);
}

TEST_CASE_METHOD(Arrivals, "two servers keep each other's equal reports without a time", "[http]") {
  define_with_ties();
  const Server other{database.uri()};
  Wire other_wire{other.port()};
  const auto line =
      serialize(Object{{"op", "put"}, {"reports", untimed_reports(Numbers(100, 1))}}) + '\n';
  for (int round = 0; round < 5; ++round) {
    for (const auto* each : {&wire, &other_wire}) each->send(line);
    for (auto* each : {&wire, &other_wire}) CHECK(each->read().at("stored") == 100);
  }
  CHECK(numbers_in(page_of()).size() == 1'000);
}

TEST_CASE_METHOD(Arrivals, "a copy keeps equal reports without a time, and is safe to repeat",
                 "[http]") {
  define_with_ties();
  wire.ok("put", {{"reports", untimed_reports(pulses(100))}});
  for (const auto* format : {"jsonl", "csv"}) {
    shell.ok(fmt::format("riffle export --format {} > rows", format));
    const auto import = fmt::format("riffle import rows --coll {}", format);
    CHECK_THAT(shell.ok(import).out, ContainsSubstring("100 stored"));
    CHECK_THAT(shell.ok(import).out, ContainsSubstring("100 unchanged"));
    CHECK(numbers_in(page_of(format)) == pulses(100));
  }
  CHECK(wire.ok("put", {{"reports", page_of().at("rows")}}).at("unchanged") == 100);
  // Under another node, their ids are taken.
  CHECK_THAT(shell.ok("riffle import rows --node b").out, ContainsSubstring("100 stored"));
  CHECK_THAT(shell.ok("riffle import rows --node b").out, ContainsSubstring("100 unchanged"));
}

TEST_CASE_METHOD(Arrivals, "reports without a time keep their order where times are whole days",
                 "[http]") {
  database.insert("reports", parse(R"([{"nodeId":"b","measureDate":"2021-01-13"}])"));
  wire.ok(R"({"op":"define","layout":"index"})");
  wire.ok("put", {{"reports", untimed_reports(pulses(20))}});
  std::this_thread::sleep_for(std::chrono::milliseconds{900});
  wire.ok("put", {{"reports", untimed_reports({8, 7})}});
  auto numbers = pulses(20);
  numbers.insert(numbers.end(), {8, 7});
  check_holds(numbers);
}

TEST_CASE_METHOD(Arrivals, "in key, a second report without a time follows on_conflict", "[http]") {
  const auto [on_conflict, expected] = GENERATE(table<const char*, const char*>(
      {{"reject", "/failed/0/error/code"}, {"replace", "/updated"}, {"merge", "/unchanged"}}));
  wire.ok("define", {{"precision", GENERATE("s", "ms")}});
  const auto reply =
      wire.ask("put", {{"reports", untimed_reports({1, 1})}, {"on_conflict", on_conflict}});
  CHECK(reply.at("stored") == 1);
  CHECK(reply.at_pointer(expected) == (reply.at("ok") == true ? Json(1) : Json("conflict")));
  check_holds({1});
}

}  // namespace
}  // namespace riffle::testing
