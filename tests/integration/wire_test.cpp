#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "support/operator.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Stack, "every example in help runs") {
  const auto help = wire.ok("help");
  REQUIRE(help.at("ops").as_array().size() >= 20);
  for (const auto& op : help.at("ops").as_array()) {
    CAPTURE(op);
    const bool is_lacking = op.at("op") == "watch" && database.deployment().is_standalone();
    CHECK(wire.code("{}", op.at("example").as_object()) == (is_lacking ? "unsupported" : "ok"));
    if (op.at("op") != "watch" || is_lacking) continue;
    wire.send("ping\n");
    while (wire.read().as_object().contains("resume")) continue;
  }
}

TEST_CASE_METHOD(Stack, "lines may come as people and editors send them") {
  wire.send("\xEF\xBB\xBF{\"op\":\"PING\",\"id\":\"a\"}\r\n\r\n  \n Ping \r\n{\"op\":");
  wire.send(R"("ping","id":-7,"coll":null})");
  wire.half_close();
  CHECK(wire.read_line() == R"({"id":"a","ok":true})");
  CHECK(wire.read_line() == R"({"ok":true})");
  CHECK(wire.read_line() == R"({"id":-7,"ok":true})");
  CHECK_FALSE(wire.read_line());
}

TEST_CASE_METHOD(Stack, "a bad request names its cause and leaves the connection open") {
  CHECK(wire.ask(R"({"id":8,"op":"page","limit":0})") == parse(R"({"id":8,"ok":false,"error":{
    "code":"bad_request","message":"limit must be from 1 to 10000","field":"limit","retry":false}})"));
  CHECK(wire.ask(R"({"op":"page","limt":1})").at("error").at("field") == "limt");
  CHECK(wire.code(R"({"op":"ping"} x)") == "bad_json");
  CHECK(wire.code("{\"op\":\"\xFF\"}") == "bad_json");
  CHECK(wire.code(std::string(100'000, '[')) == "too_large");
  CHECK(wire.code(R"({"op":"pong"})") == "unknown_op");
  CHECK(wire.code(R"({"op":"page"})") == "no_collection");
  for (const auto* request :
       {"[1]", "{}", R"({"op":"ping","op":"ping"})", R"({"op":"ping","id":1.5})",
        R"({"op":"page","node":null})", R"({"op":"page","nodes":null})",
        R"({"op":"page","node":"a\tb"})", R"({"op":"page","from":2,"to":1})",
        R"({"op":"page","coll":"_riffle"})", R"({"op":"page","coll":"system.views"})",
        R"({"op":"page","where":{"a":{"$gt":1}}})", R"({"op":"ping","timeout":"0s"})", "next"}) {
    CAPTURE(request);
    CHECK(wire.code(request) == "bad_request");
  }
}

TEST_CASE("an oversized line is skipped to its end") {
  const Stack stack{{"--max-line-bytes", "100"}};
  Wire wire{stack.server.port()};
  const auto ping_of = [](std::size_t bytes) {
    return fmt::format(R"({{"op":"ping"{:{}}}})", "", bytes - 13);
  };
  CHECK(wire.code(ping_of(100) + '\r') == "ok");
  CHECK(wire.code(ping_of(101)) == "too_large");
  CHECK(wire.code(ping_of(3'000'000)) == "too_large");
  CHECK(wire.code("ping") == "ok");
}

TEST_CASE_METHOD(Defined<>, "pipelined requests take effect as if run one by one") {
  std::string lines;
  for (int i = 0; i < 300; ++i) {
    lines += fmt::format(
        R"({{"op":"put","id":{0},"node":"a","time":5,"data":{{"n":{0}}},"on_conflict":"replace"}})"
        "\n{1}",
        i, i % 50 == 49 ? "{\"op\":\"latest\",\"node\":\"a\"}\nnonsense\n" : "");
  }
  wire.send(lines);
  wire.half_close();
  for (int i = 0; i < 300; ++i) {
    const auto reply = wire.read();
    REQUIRE(reply.at("id") == i);
    REQUIRE(reply.at("status") == (i == 0 ? "stored" : "updated"));
    if (i % 50 != 49) continue;
    REQUIRE(wire.read().at("row").at("data").at("n") == i);
    REQUIRE(wire.read().at("error").at("code") == "bad_json");
  }
  CHECK_FALSE(wire.read_line());
}

TEST_CASE_METHOD(SkippingStack, "a stalled connection is closed, and an idle one is not") {
  Wire second{server.port()};
  second.send(R"({"op":)");
  eventually("it has stalled", [&] {
    server.skip(std::chrono::minutes{1});
    return wire.ok("stats").at("connections").at("stalled") == 1;
  });
  CHECK_FALSE(second.read_line());
}

TEST_CASE_METHOD(SkippingStack, "a cursor is forgotten once it has been idle for ten minutes") {
  put_seconds(wire, "a", 1, 9);
  const Object cursor{{"cursor", wire.ok(R"({"op":"open","limit":1})").at("cursor")}};
  for (int turn = 0; turn < 2; ++turn) {
    server.skip(std::chrono::minutes{8});
    CHECK(wire.code("next", cursor) == "ok");
  }
  server.skip(std::chrono::minutes{10});
  eventually("it is forgotten", [&] { return wire.ok("stats").at_pointer("/cursors/open") == 0; });
  CHECK(wire.code("next", cursor) == "cursor_gone");
}

TEST_CASE_METHOD(Defined<>, "SIGTERM answers what was received, then exits 0") {
  wire.ok("ping");
  std::string lines;
  for (int i = 0; i < 200; ++i) {
    lines += fmt::format(R"({{"op":"put","node":"a","time":{},"data":{{}}}})", i) + '\n';
  }
  wire.send(lines);
  server.process().signal(SIGTERM);
  for (int i = 0; i < 200; ++i) REQUIRE(wire.read().at("status") == "stored");
  CHECK_FALSE(wire.read_line());
  CHECK(server.process().wait() == 0);
  CHECK(database.find("reports").size() == 200);
}

TEST_CASE("the body of an HTTP request to the line port is not run") {
  Stack stack{{"--max-line-bytes=1000"}};
  put_seconds(stack.wire, "a", 1, 3);
  const std::string path(GENERATE(1, 2'000), '/');
  Wire browser{stack.server.port()};
  browser.send("POST " + path + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n\r\n" +
               R"({"op":"delete","node":"a","from":0,"to":9})" + '\n');
  Json last;
  while (const auto line = browser.read_line()) last = parse(*line);
  CHECK(text_of(last.at("error").at("message")).find("--http") != std::string::npos);
  CHECK(stack.database.find("reports").size() == 3);
  await_output(stack.server.process(), "sent HTTP to the line protocol's port");
}

}  // namespace
}  // namespace riffle::testing
