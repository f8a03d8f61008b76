// However much one client sends, it takes only its share of the server.
#include <deque>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "integration/api_stack.hpp"

namespace riffle::testing {
namespace {

/// `pattern` for each number up to `count`, which it has as `{0}`.
std::string numbered(std::string_view pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

std::string http_write(std::string_view body, std::string_view headers = {}) {
  return fmt::format("POST /write HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}",
                     headers, body.size(), body);
}

TEST_CASE("a client that writes to many new collections leaves workers for others", "[http]") {
  constexpr int collections = 60;
  ApiStack stack;
  stack.wire.ok(R"({"op":"put","node":"a","time":1,"data":{}})");
  const bool is_http = GENERATE(true, false);
  Wire writer{is_http ? stack.http_port : stack.server.port()};
  writer.send(is_http ? http_write(numbered("m{0} v=1\n", collections))
                      : numbered(R"({{"op":"put","coll":"m{0}","node":"a","data":{{}}}})"
                                 "\n",
                                 collections));

  const auto stats = [&] { return stack.wire.ok("stats"); };
  eventually("its commits begin", [&] { return stats().at("commits").at("count") != 1; });
  const auto queues = stats().at("queues");
  CHECK(queues.at("busy").as_int64() + queues.at("jobs").as_int64() <= 3);
  stack.wire.ok(R"({"op":"put","node":"a","time":2,"data":{}})");
  CHECK(stats().at("commits").at("count").as_int64() < collections);

  for (int i = 0; i < (is_http ? 1 : collections); ++i) {
    CHECK_THAT(writer.read_line().value(), ContainsSubstring(is_http ? "204" : R"("stored")"));
  }
  CHECK(stack.wire.ok("collections").at("collections").as_array().size() == collections + 1);
}

TEST_CASE("writes create no collection past the limit, and store the rest", "[http]") {
  ApiStack stack{{"--max-collections=2"}};
  CHECK(stack.post("/write", "a v=1 1\nb v=1 1").status == 204);
  const auto reply = stack.post("/write", "c v=1 1\na v=1 5000000\nd v=1 1");
  CHECK(reply.status == 400);
  CHECK_THAT(reply.body, ContainsSubstring("partial write: 2 of 3 points failed; line 1") &&
                             ContainsSubstring("--max-collections"));
  CHECK(stack.rows_of("a").size() == 2);
  CHECK(stack.post("/v1/ingest/c?node=id", R"({"id":"x"})").status == 404);
  CHECK(stack.wire.code(R"({"op":"put","coll":"c","node":"x","data":{}})") == "no_collection");
  CHECK(stack.wire.ok("stats").at("refusals").at("collections") == 4);
  CHECK(stack.wire.ok("collections").at("collections").as_array().size() == 2);

  stack.wire.ok("define", {{"coll", "c"}, {"precision", "ms"}});
  CHECK(stack.post("/write", "c v=1 1").status == 204);
}

TEST_CASE_METHOD(ApiStack, "others are answered while large bodies wait to be parsed", "[http]") {
  const auto comments = save_as(folder / "plain", numbered("#\n", 4'000'000) + "m v=1 1\n");
  const auto request =
      http_write(run_to_end({"gzip", "--stdout", comments}).output, "Content-Encoding: gzip\r\n");
  std::deque<Wire> writers;
  for (int i = 0; i < 12; ++i) writers.emplace_back(http_port).send(request);

  const auto is_unparsed = [](const Json& client) {
    return client.at("state") == "busy" && client.at("op").is_null();
  };
  eventually("two bodies wait", [&] {
    return std::ranges::count_if(wire.ok("clients").at("clients").as_array(), is_unparsed) >= 2;
  });
  for (auto& writer : writers) CHECK_THAT(writer.read_line().value(), ContainsSubstring("204"));
  CHECK(rows_of("m").size() == 1);
}

TEST_CASE_METHOD(ApiStack, "large and small lines take effect in order", "[http]") {
  wire.ok(R"({"op":"define","layout":"index"})");
  std::string lines;
  constexpr int puts = 200;
  for (int n = 1; n <= puts; ++n) {
    lines += fmt::format(R"({{"op":"put","id":{0},"node":"a",{1}"data":{{"n":{0}}}}})"
                         "\n",
                         n, std::string(n % 3 == 0 ? 40'000 : 0, ' '));
  }
  wire.send(lines);
  for (int n = 1; n <= puts; ++n) REQUIRE(wire.read().at("id") == n);
  CHECK(numbers_in(wire.ok("page", {{"node", "a"}, {"limit", puts}})) == count_up_to(puts));
}

TEST_CASE_METHOD(ApiStack, "a large line is answered as a small one is", "[http]") {
  const auto line =
      GENERATE(as<std::string>{}, R"({"op":"put","reports":[{"node":"a"},[{"b":1}]],"id":"x"})",
               R"({"op":"put","data":{"a":{"b":1}},"id":7,"other":[1]})",
               R"({"id":7,"op":"put","reports":[{"node":"a"},})", R"([{"id":7}])",
               R"({"op":"agg","node":"a","fields":[1],"id":"x"})");
  wire.send(line + '\n' + line.front() + std::string(40'000, ' ') + line.substr(1) + '\n');
  auto small = wire.read();
  auto large = wire.read();
  // This message gives the offset of the fault, which the padding moves.
  if (small.at("error").at("code") == "bad_json") {
    large.at("error").at("message") = small.at("error").at("message");
  }
  CHECK(large == small);
}

TEST_CASE_METHOD(ApiStack, "ten thousand points merge into one report", "[http]") {
  for (int value = 1; value <= 2; ++value) {
    const auto point = fmt::format("m f{{0}}={}i 1\n", value);
    REQUIRE(post("/write", numbered(point, 10'000)).status == 204);
    const auto data = wire.ok("latest", {{"coll", "m"}, {"node", "m"}}).at("row").at("data");
    CHECK(data.as_object().size() == 10'000);
    CHECK(data.at("f9999") == value);
  }
}

}  // namespace
}  // namespace riffle::testing
