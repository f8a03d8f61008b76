// InfluxDB's points are not lost by accident.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "integration/api_stack.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(ApiStack, "points that come faster than one a millisecond fail, and are counted",
                 "[http]") {
  std::string body;
  for (int i = 0; i < 12; ++i)
    body += fmt::format("shaft,device=a g={}i {}\n", i, 1'694'671'200'000'000 + 250L * i);
  // Sending the batch again changes nothing.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const auto reply = post("/api/v2/write?precision=us", body);
    CHECK(reply.status == 400);
    CHECK_THAT(reply.body, ContainsSubstring("partial write: 9 of 12 points failed; line 2: it "
                                             "would overwrite the field 'g' of line 1"));
    CHECK(rows_of("shaft") == Words{R"(a 2023-09-14T06:00:00.000Z {"g":0})",
                                    R"(a 2023-09-14T06:00:00.001Z {"g":4})",
                                    R"(a 2023-09-14T06:00:00.002Z {"g":8})"});
  }
}

TEST_CASE_METHOD(ApiStack, "a line fails only if it would overwrite another timestamp's value",
                 "[http]") {
  // Each line ends in the last digit of its timestamp.
  const auto [lines, failure, data] = GENERATE(table<Words, std::string, std::string>(
      {{{"m a=1i 0", "m a=2i 0"}, "", R"({"a":2})"},
       {{"m a=1i 0", "m b=2i 1", "m a=1i,b=2i 2"}, "", R"({"a":1,"b":2})"},
       {{"m a=1i 0", "m,host=z a=2i 1", "other a=3i 2"}, "", R"({"a":1})"},
       {{"m a=1i 0", "m b=2i 1", "m a=3i 0"}, "", R"({"a":3,"b":2})"},
       {{"m a=1i 1", "m b=2i 1", "m a=3i 0"}, "line 3: ", R"({"a":1,"b":2})"},
       {{"m a=1i 0", "m a=1i 1", "m a=2i 0"}, "'a' of line 2", R"({"a":1})"},
       {{"m a=1i 0", "m b=1i,a=2i 1", "m b=2i 2"}, "1 of 3 points", R"({"a":1,"b":2})"}}));
  std::string body;
  for (auto line : lines) body += line.insert(line.size() - 1, "169467120000000000") + '\n';
  CAPTURE(body);
  const auto reply = post("/write", body);
  CHECK(reply.status == (failure.empty() ? 204 : 400));
  CHECK_THAT(reply.body, ContainsSubstring(failure));
  CHECK(rows_of("m").at(0) == "m 2023-09-14T06:00:00.000Z " + data);
}

TEST_CASE_METHOD(ApiStack, "seconds that come without their precision are refused", "[http]") {
  const std::string body = "tank,device=a level=5i 1694671200\ntank,device=a level=6i 1694671210\n";
  const auto reply = post("/write", body);
  CHECK(reply.status == 400);
  CHECK_THAT(reply.body, ContainsSubstring("2 of 2 points") && ContainsSubstring("precision=s"));
  CHECK(database.find("tank").empty());
  CHECK(post("/write?precision=s", body).status == 204);
  CHECK(rows_of("tank").size() == 2);
}

}  // namespace
}  // namespace riffle::testing
