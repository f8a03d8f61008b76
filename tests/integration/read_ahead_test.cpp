#include <numeric>

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "support/replies.hpp"
#include "support/server.hpp"

namespace riffle::testing {
namespace {

Numbers run_of(std::int64_t first, std::int64_t last) {
  Numbers numbers(last - first + 1);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

struct Walker : Stack {
  /// Opens a cursor of 100 rows a page and takes `step` twice, the second time from a page that
  /// was read ahead. `between` is sent before that one. A busy machine may need several tries.
  void get_going(std::string_view step, Object selection, std::string_view between = "ping") {
    selection["op"] = "open";
    selection["limit"] = 100;
    const auto requests = fmt::format("stats\n{0}\n{1}\n{2}\n{1}\nstats\n",
                                      boost::json::serialize(selection), step, between);
    eventually("a page is read ahead", [&] {
      wire.send(requests);
      const auto before = pages_read_ahead();
      for (int i = 0; i < 4; ++i) REQUIRE(wire.read_line().value().starts_with(R"({"ok":true)"));
      return pages_read_ahead() > before;
    });
  }

  std::int64_t pages_read_ahead() {
    return wire.read().at("cursors").at("pages_read_ahead").as_int64();
  }
};

TEST_CASE_METHOD(Walker, "a page that was read ahead yields to a put or a delete") {
  wire.ok(GENERATE(from_range(every_layout)));
  put_seconds(wire, "a", 1, 349);
  put_seconds(wire, "a", 351, 701);
  const auto selection = GENERATE(Object{{"node", "a"}}, Object{});

  get_going("next", selection);
  put_seconds(wire, "a", 350, 350);
  CHECK(numbers_in(wire.ok("next")) == run_of(301, 400));

  get_going("next", selection);
  wire.ok(R"({"op":"delete","node":"a","from":301,"to":351})");
  CHECK(numbers_in(wire.ok("next")) == run_of(351, 450));
}

TEST_CASE_METHOD(Walker, "going back, a put just before the cursor is on the next page") {
  put_seconds(wire, "a", 1, 399);
  put_seconds(wire, "a", 401, 700);
  get_going("prev", {{"node", "a"}, {"before", "end"}});
  put_seconds(wire, "a", 400, 400);
  CHECK(numbers_in(wire.ok("prev")) == run_of(301, 400));
  CHECK(numbers_in(wire.ok("next")) == run_of(401, 500));
}

TEST_CASE_METHOD(Walker, "new reports do not keep a walk through history from reading ahead") {
  put_seconds(wire, "a", 1, 700);
  get_going("next", {{"node", "a"}}, R"({"op":"put","node":"a","time":9000,"data":{}})");
  CHECK(numbers_in(wire.ok("next")) == run_of(301, 400));
}

TEST_CASE_METHOD(Walker, "the last page is never from before another program's write") {
  put_seconds(wire, "a", 1, 350);
  get_going("next", {{"node", "a"}});
  database.insert("reports", parse(R"([{"_id":"a.0000000351","n":351}])"));
  CHECK(numbers_in(wire.ok("next")) == run_of(301, 351));
}

TEST_CASE_METHOD(Walker, "misfits, which make a page end later than foreseen, cost no row") {
  put_seconds(wire, "a", 1, 600);
  database.insert("reports", parse(R"([{"_id":"a.0000000150x"},{"_id":"a.0000000420x"}])"));
  wire.send(R"({"op":"scan","node":"a","limit":100})"
            "\n");
  CHECK(numbers_in(wire.read()) == run_of(1, 100));
  for (int first = 101; first < 600; first += 100) {
    CHECK(numbers_in(wire.read()) == run_of(first, first + 99));
  }
  wire.ok(R"({"op":"open","node":"a","limit":100})");
  for (int first = 101; first < 600; first += 100) {
    CHECK(numbers_in(wire.ok("next")) == run_of(first, first + 99));
  }
}

}  // namespace
}  // namespace riffle::testing
