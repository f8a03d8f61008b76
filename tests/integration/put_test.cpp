#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

std::string put_line(std::string_view data, std::string_view on_conflict = "reject") {
  return fmt::format(R"({{"op":"put","node":"a","time":7,"data":{},"on_conflict":"{}"}})", data,
                     on_conflict);
}

void check_comes_out(Wire& wire, std::string_view data) {
  wire.send(R"({"op":"get","key":"a.0000000007"})"
            "\n");
  CHECK_THAT(wire.read_line().value(),
             Catch::Matchers::EndsWith(fmt::format(R"("data":{}}}}})", data)));
  CHECK(wire.ok(put_line(data)).at("status") == "unchanged");
}

TEST_CASE_METHOD(Defined<>, "what goes in comes out, by insert, replace or merge") {
  constexpr std::string_view data =
      R"({"":{"":1},"x":"$y","pm2.5":1018.0,"id":"0042","e":"12E4","big":9007199254740993,)"
      R"("sum":0.30000000000000004,"zero":-0.0,"none":null,"text":"a\u0000\"é😀",)"
      R"("list":[[],{}],"old":{"$date":{"$numberLong":"-1"}}})";
  const std::string policy = GENERATE("reject", "replace", "merge");
  if (policy != "reject") wire.ok(put_line("{}"));
  wire.ok(put_line(data, policy));
  check_comes_out(wire, data);
}

TEST_CASE_METHOD(Defined<>, "keys that begin with $ come out too, or name the MongoDB they need") {
  constexpr std::string_view data = R"({"$x":"$y","list":[{"$gt":1}]})";
  const std::string policy = GENERATE("reject", "replace", "merge");
  if (policy != "reject") wire.ok(put_line("{}"));
  const auto reply = wire.ask(put_line(data, policy));
  if (database.deployment().is_at_least(5)) {
    check_comes_out(wire, data);
  } else {
    CHECK(reply.at("error").at("code") == "unsupported");
    CHECK_THAT(text_of(reply.at("error").at("message")),
               Catch::Matchers::ContainsSubstring("needs MongoDB 5.0"));
  }
}

TEST_CASE_METHOD(Defined<>, "other data at a taken key follows on_conflict") {
  const auto row = [&] { return wire.ok(R"({"op":"latest","node":"a"})").at("row"); };
  CHECK(wire.ok(put_line(R"({"a":1,"b":{"x":1,"y":2}})")).at("status") == "stored");
  const auto received = row().at("received");
  CHECK(wire.ok(put_line(R"({"b":{"y":2,"x":1},"nodeId":"a","a":1})")).at("status") == "unchanged");
  CHECK(wire.code(put_line(R"({"a":1.0,"b":{"x":1,"y":2}})")) == "conflict");
  CHECK(wire.ok(put_line(R"({"a":1})", "merge")).at("status") == "unchanged");
  CHECK(wire.ok(put_line(R"({"b":{"z":3}})", "merge")).at("status") == "updated");
  CHECK(row().at("data") == parse(R"({"a":1,"b":{"z":3}})"));
  CHECK(wire.ok(put_line(R"({"c":1})", "replace")).at("status") == "updated");
  CHECK(database.find("reports").at(0).at("nodeId") == "a");
  CHECK(row().at("data") == parse(R"({"c":1})"));
  CHECK(row().at("received") == received);
}

TEST_CASE_METHOD(Defined<>, "a batch is applied in order, and each bad report fails alone") {
  const auto reply = wire.ask(
      R"({"op":"put","on_conflict":"merge","keep_received":true,"reports":[)"
      R"({"node":"a","time":1,"data":{"x":1},"key":"ignored","received":"2020-01-01T00:00:00Z"},)"
      R"({"node":"a","time":2,"data":{"x":1e999}},)"
      R"({"node":"a","time":3,"data":{"x":{"$binary":{"base64":"AQID","subType":"07"}}}},)"
      R"({"node":"a","time":1.9,"data":{"y":2}},)"
      R"({"node":"a%2E","time":4,"data":{}},)"
      R"({"node":"a","time":5,"data":{"createTime":1}},)"
      R"({"node":"a","time":6,"data":{"nodeId":"b"}},)"
      R"({"time":7,"data":{}},7,)"
      R"({"node":"a","time":1,"data":{"x":1}},)"
      R"({"node":"b","time":1,"data":{}}]})");
  CAPTURE(reply);
  CHECK(reply.at("error").at("code") == "partial");
  CHECK(reply.at("error").at("retry") == false);
  Numbers failed;
  for (const auto& failure : reply.at("failed").as_array()) {
    CHECK(failure.at("error").at("code") == "bad_request");
    failed.push_back(failure.at("index").as_int64());
  }
  // Whether a malformed binary is refused depends on MongoDB's version.
  const bool refuses_binary = std::erase(failed, 2) > 0;
  CHECK(failed == Numbers{1, 4, 5, 6, 7, 8});
  CHECK(reply.at("stored") == (refuses_binary ? 2 : 3));
  CHECK(reply.at("updated") == 1);
  CHECK(reply.at("unchanged") == 1);
  const auto row = wire.ok(R"({"op":"get","key":"a.0000000001"})").at("row");
  CHECK(row.at("data") == parse(R"({"x":1,"y":2})"));
  CHECK(row.at("received") == "2020-01-01T00:00:00.000Z");
}

TEST_CASE_METHOD(Stack, "reports that MongoDB refuses do not fail a good one at their key") {
  database.command(parse(R"({"create":"reports","validator":{"bad":{"$exists":false}}})"));
  List reports(20, parse(R"({"node":"a","time":1,"data":{"bad":1}})"));
  reports.at(10) = parse(R"({"node":"a","time":1,"data":{"x":1}})");
  reports.at(15) = parse(R"({"node":"a","time":1,"data":{"y":2}})");
  const auto reply = wire.ask(R"({"op":"put","on_conflict":"merge"})", {{"reports", reports}});
  CHECK(reply.at("stored") == 1);
  CHECK(reply.at("updated") == 1);
  CHECK(reply.at("failed").as_array().size() == 18);
  CHECK(wire.ok("page").at("rows").at(0).at("data") == parse(R"({"x":1,"y":2})"));
}

TEST_CASE_METHOD(Stack, "a refused put creates no collection") {
  CHECK(wire.code(R"({"op":"put","data":{}})") == "bad_request");
  CHECK(wire.code("page") == "no_collection");
}

TEST_CASE_METHOD(Stack, "a report sent by two servers at once is stored once") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  const Server second{database.uri()};
  Wire other{second.port()};
  for (int time = 0; time < 20; ++time) {
    const auto line =
        fmt::format(R"({{"op":"put","node":"a","time":{},"data":{{}}}})", time) + '\n';
    wire.send(line);
    other.send(line);
    REQUIRE(std::set{text_of(wire.read().at("status")), text_of(other.read().at("status"))} ==
            std::set<std::string>{"stored", "unchanged"});
  }
  CHECK(database.find("reports").size() == 20);
}

TEST_CASE_METHOD(Stack, "a report whose id is taken by another is kept too, once") {
  define_reports(*this, R"({"op":"define","layout":"index"})");
  const auto taken = wire.ok(put_line(R"({"n":1})")).at("key");
  database.command(parse(R"({"update":"reports","updates":[{"q":{},"u":{"$set":{"n":2}}}]})"));
  const auto moved = wire.ok(put_line(R"({"n":1})"));
  CHECK(moved.at("status") == "stored");
  CHECK(moved.at("key") != taken);
  CHECK(wire.ok(put_line(R"({"n":1})")).at("status") == "unchanged");
  CHECK(database.find("reports").size() == 2);
  CHECK(wire.code(put_line("{}", "replace")) == "bad_request");
}

TEST_CASE("limits on a put hold at their edges") {
  Stack stack{{"--max-batch-reports", "2", "--max-report-bytes", "100", "--no-auto-create"}};
  auto& wire = stack.wire;
  CHECK(wire.code(put_line("{}")) == "no_collection");
  wire.ok("define");
  const auto of_bytes = [](std::size_t bytes) {
    return put_line(fmt::format(R"({{"a":"{:x<{}}"}})", "", bytes - 13));
  };
  CHECK(wire.code(of_bytes(101)) == "too_large");
  CHECK(wire.code(of_bytes(100)) == "ok");
  CHECK(wire.code(put_line(R"({"b":1})", "merge")) == "too_large");
  const auto report = parse(R"({"node":"b","time":1,"data":{}})");
  CHECK(wire.code(R"({"op":"put"})", {{"reports", List(2, report)}}) == "ok");
  CHECK(wire.code(R"({"op":"put"})", {{"reports", List(3, report)}}) == "too_large");
  CHECK(wire.ok(R"({"op":"put","reports":[]})").at("stored") == 0);
}

TEST_CASE_METHOD(SkippingStack, "on any MongoDB, a dropped collection is noticed within a second") {
  wire.ok(R"({"op":"define","layout":"index"})");
  wire.ok(put_line("{}"));
  database.command(Object{{"drop", "reports"}});
  server.skip(std::chrono::seconds{1});
  CHECK(wire.code("page") == "no_collection");
  CHECK(wire.ok(put_line("{}")).at("key") == "a.0000000007");
}

TEST_CASE_METHOD(Stack, "a collection that is dropped and made anew is noticed at once") {
  skip_before_mongodb(6, "check of a collection's UUID");
  wire.ok(R"({"op":"define","layout":"index"})");
  wire.ok(put_line("{}"));
  database.command(Object{{"drop", "reports"}});
  CHECK(wire.code(R"({"op":"page"})") == "no_collection");
  CHECK(wire.ok(put_line("{}")).at("key") == "a.0000000007");
  database.command(Object{{"drop", "reports"}});
  CHECK(wire.ok(put_line("{}")).at("status") == "stored");
  CHECK(wire.ok("collections").at("collections").at(0).at("clustered") == true);
}

TEST_CASE_METHOD(Stack, "a client that writes to many collections and leaves loses no report") {
  constexpr int collections = 12;
  std::string lines;
  for (int number = 0; number < collections; ++number) {
    lines += fmt::format(R"({{"op":"put","coll":"c{}","node":"a","time":1,"data":{{}}}})", number);
    lines += '\n';
  }
  Wire{server.port()}.send(lines);
  for (int number = 0; number < collections; ++number)
    eventually("it is stored",
               [&] { return database.find(fmt::format("c{}", number)).size() == 1; });
  CHECK(wire.ok("collections").at("collections").as_array().size() == collections);
}

}  // namespace
}  // namespace riffle::testing
