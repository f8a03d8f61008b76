// Webhooks, and InfluxDB's line protocol.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "integration/api_stack.hpp"
#include "integration/needs.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(ApiStack, "a webhook stores an object, an array or JSON Lines alike", "[http]") {
  const std::string one = R"({"dev":{"id":7},"at":"2024-05-01 14:00","v":{"t":1}})";
  const std::string other = R"({"dev":{"id":7},"at":1714564800,"v":{"t":2}})";
  const std::string target = "/v1/ingest/hooks?node=dev.id&time=at&data=v&tz=Europe/Paris&event=up";
  CHECK(post(target, one).body == R"({"ok":true,"stored":1,"unchanged":0,"updated":0,"failed":[]})"
                                  "\n");
  CHECK(parse(post(target, fmt::format("[\n{},\n{}\n]", one, other)).body).at("stored") == 1);
  CHECK(parse(post_zipped(target, fmt::format("\uFEFF{}\r\n\r\n{}", one, other)).body)
            .at("unchanged") == 2);
  auto rows = rows_of("hooks");
  std::ranges::sort(rows);
  CHECK(rows ==
        Words{R"(7 2024-05-01T12:00:00.000Z {"t":1})", R"(7 2024-05-01T12:00:00.000Z {"t":2})"});
  CHECK(wire.ok("collections").at("collections").at(0).at("definition").at("layout") == "index");
}

TEST_CASE_METHOD(ApiStack, "without data, a webhook keeps all but the top-level node and time",
                 "[http]") {
  post("/v1/ingest/a?node=id&time=meta.at", R"({"id":"x","meta":{"at":1},"t":2})");
  CHECK(rows_of("a") == Words{R"(x 1970-01-01T00:00:01.000Z {"meta":{"at":1},"t":2})"});
  post("/v1/ingest/b?node=id", R"({"id":"x"})");
  const auto row = wire.ok("latest", {{"coll", "b"}, {"node", "x"}}).at("row");
  CHECK(row.at("time") == row.at("received"));
  post("/v1/ingest/c?node=id",
       R"([{"id":"x","n":1},{"id":"x","n":1},{"id":"x","n":2},{"id":"x","n":0}])");
  CHECK(numbers_in(wire.ok("page", {{"coll", "c"}})) == Numbers{1, 1, 2, 0});
}

TEST_CASE_METHOD(ApiStack, "a webhook's bad message is named, and the others are stored",
                 "[http]") {
  const auto reply =
      post("/v1/ingest/a?node=id&time=at", "{broken\n{\"id\":\"x\",\"at\":1}\n{\"id\":\"x\"}\n7\n");
  CHECK(reply.status == 400);
  const auto failed = parse(reply.body).at("failed").as_array();
  REQUIRE(failed.size() == 3);
  CHECK(failed[0].at("error").at("code") == "bad_json");
  CHECK(failed[1].at("index") == 2);
  CHECK(failed[1].at("error").at("message") == "time is to be at 'at', which the message lacks");
  CHECK(rows_of("a").size() == 1);

  for (const auto* cut_short :
       {"[\n{\"id\":\"x\"},\n{\"id\":\"y\"}\n", "{\"in\": [\n  {\"id\":\"y\"}\n"}) {
    CHECK(parse(post("/v1/ingest/b?node=id", cut_short).body).at("error").at("code") == "bad_json");
  }
  CHECK(post("/v1/ingest/b?node=id&tiem=at", R"({"id":"x"})").status == 400);
  CHECK(post("/v1/ingest/b", R"({"id":"x"})").status == 400);
  CHECK(post("/v1/ingest/_riffle?node=id", R"({"id":"x"})").status == 400);
  CHECK(wire.code("page", {{"coll", "b"}}) == "no_collection");
}

TEST_CASE_METHOD(ApiStack, "points are stored by measurement, and merge by node and millisecond",
                 "[http]") {
  CHECK(get("/ping").status == 204);
  CHECK(post("/write?db=any",
             "pumps,phase=L1,host=h,device=p-1 amps=2 1714564800000000001\n"
             "valves open=t 1714564800000000000\n"
             "pumps,device=p-1,host=h,phase=L1 n=3i 1714564800000999999\n"
             "pumps,device=p-1,host=h,phase=L1 amps=4 1714564800000000001\n")
            .status == 204);
  CHECK(post_zipped("/api/v2/write?org=o&bucket=b&precision=s", "valves,z=1,a=2 s=\"x\" 1714564800")
            .status == 204);
  CHECK(rows_of("pumps") ==
        Words{R"(p-1,host=h,phase=L1 2024-05-01T12:00:00.000Z {"amps":4E0,"n":3})"});
  CHECK(rows_of("valves") == Words{R"(a=2,z=1 2024-05-01T12:00:00.000Z {"s":"x"})",
                                   R"(valves 2024-05-01T12:00:00.000Z {"open":true})"});
  CHECK(post("/write", "").status == 204);
  CHECK(post("/write?precision=days", "m v=1").status == 400);
}

TEST_CASE_METHOD(ApiStack, "commits that create one collection at once all succeed", "[http]") {
  for (int collection = 0; collection < 20; ++collection) {
    std::string body;
    for (int i = 0; i < 1'000; ++i) body += fmt::format("m{},host=h{} v=1 0\n", collection, i);
    const auto reply = post("/write", body);
    INFO(reply.body);
    REQUIRE(reply.status == 204);
  }
}

TEST_CASE("the tags that name a node are a setting", "[http]") {
  ApiStack stack{{"--influx-node-tag=serial,host"}};
  stack.post("/write", "m,host=h,node=n,serial=s v=1i 0");
  CHECK(stack.rows_of("m") == Words{R"(s,host=h,node=n 1970-01-01T00:00:00.000Z {"v":1})"});
}

TEST_CASE_METHOD(ApiStack, "a bad line makes a 400 that names it, and the others are stored",
                 "[http]") {
  put_seconds(wire, "a", 1, 1);
  const auto [line, cause] =
      GENERATE(table<std::string, std::string>({{"m v=x", "the field 'v'"},
                                                {"m s=\"open", "closing quote"},
                                                {"m _id=1", "_id"},
                                                {"reports v=1", "precision ms"},
                                                {"_riffle v=1", "the measurement"}}));
  const auto reply =
      post("/write?precision=s", fmt::format("# note\nm v=1i 1\n{}\nm s=\"a\" 2\n", line));
  CHECK(reply.status == 400);
  CHECK_THAT(reply.body,
             ContainsSubstring("1 of 3 points failed; line 3: ") && ContainsSubstring(cause));
  CHECK(rows_of("m").size() == 2);
  CHECK(rows_of("reports").size() == 1);
}

TEST_CASE("an idle server takes a batch that is larger than its memory for puts", "[http]") {
  ApiStack stack{{"--max-write-bytes=1KiB"}};
  std::string body;
  for (int i = 0; i < 100; ++i) body += fmt::format("m{},host=h{} v=1\n", i % 2, i);
  CHECK(stack.post("/write", body).status == 204);
  CHECK(stack.rows_of("m1").size() == 50);
}

TEST_CASE("passing trouble is a 503, even beside a bad line", "[http]") {
  const auto http = fmt::format("127.0.0.1:{}", free_port());
  const Server server{fmt::format("mongodb://127.0.0.1:{}/none", free_port()),
                      {"--http", http, "--http-api"}};
  const auto reply = curl("http://" + http + "/write", {"--data-binary", "bad\nm v=1"});
  CHECK(reply.status == 503);
  // At those words Telegraf would discard the batch.
  CHECK_THAT(reply.body,
             ContainsSubstring("2 of 2 points failed") && !ContainsSubstring("partial"));
  CHECK(curl("http://" + http + "/v1/ingest/a?node=id", {"--data", R"([7,{"id":"x"}])"}).status ==
        503);
}

TEST_CASE("collectors meet the limits and the settings of put", "[http]") {
  ApiStack stack{{"--max-batch-reports=2", "--max-report-bytes=30", "--no-auto-create"}};
  CHECK_THAT(stack.post("/write", "m v=1").body, ContainsSubstring("there is no collection"));
  CHECK(stack.post("/v1/ingest/m?node=id", R"({"id":"x"})").status == 404);
  stack.wire.ok("define", {{"coll", "m"}, {"precision", "ms"}});
  CHECK(stack.post("/write", "m v=1 1\nm v=1 2\nm v=1 3").status == 413);
  CHECK(stack.post("/v1/ingest/m?node=id", R"([{"id":"x"},{"id":"y"},{"id":"z"}])").status == 413);
  CHECK(stack.post("/write", "m s=\"more than the thirty bytes of a report\"").status == 400);
  CHECK(stack.rows_of("m").empty());
}

TEST_CASE("InfluxDB's own client writes, and a token may come in any of its ways", "[http]") {
  const ApiTokens tokens;
  const ApiStack stack{{tokens.tokens_flag}};
  const auto failures = stack.failures_of("influx.test.js");
  INFO(failures);
  CHECK(failures.empty());

  CHECK(stack.post("/write", "m v=1").status == 401);
  CHECK(stack.post("/write?u=any&p=writer", "m v=1").status == 204);
  CHECK(stack.post("/write", "m v=1", {"--user", "any:writer"}).status == 204);
  CHECK(stack.post("/write", "m v=1", as_bearer("reader")).status == 403);
  CHECK(stack.post("/write", "pumps v=1\nother v=1", as_bearer("pumps")).status == 403);
  CHECK(stack.database.find("pumps").size() == 1);
  CHECK(stack.database.find("other").empty());
}

}  // namespace
}  // namespace riffle::testing
